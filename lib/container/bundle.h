/* The clang offload bundle, the container of `.hip_fatbin`.
 *
 * An entry is an ID and a payload. The ID is "kind-arch-vendor-os-env-processor[:features]", and
 * the host has an entry too, usually empty. There are three forms:
 *
 *   binary  the magic, a count, a row (offset, size, ID length, ID) for each entry, the payloads
 *   text    each payload between START and END comment lines
 *   object  a host object with one section for each entry, named the magic and the ID
 *
 * A whole bundle may be compressed as one stream, behind a "CCOB" header.
 * See docs/formats/bundle.md. */
#pragma once

#include "container/container.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define BUNDLE_SECTION ".hip_fatbin"
#define BUNDLE_WRAPPER_SECTION ".hipFatBinSegment"
#define KPACK_SECTION ".rocm_kpack_ref"
enum { BUNDLE_WRAPPER_MAGIC = 0x48495046 };
enum { HIP_ALIGNMENT = 4096, LONGEST_BUNDLE_ID = 4096 };
/* Reaching an entry of a compressed bundle costs all that comes before it, and opening one holds
 * its table, or all of a text bundle, in memory. These keep both in proportion to the file. */
enum { MOST_COMPRESSED_ENTRIES = 256, MOST_HELD_PER_STORED_BYTE = 512 };

/* Sets the image's runtime, triple, arch and metadata from its `id`. */
offkit_status bundle_apply_label(struct arena *arena, struct image *image, offkit_error *err);
/* Completes the triple to four fields, as the bundler does. NULL when memory runs out. */
const char *bundle_make_id(struct arena *arena, const char *kind, const char *triple,
                           const char *arch);
/* The ID that the image has, or that clang would give it. */
offkit_status bundle_id(struct arena *arena, const offkit_image *image, const char **id,
                        offkit_error *err);
/* The slots of a new bundle: the images after an empty entry for `host`, unless that is "none" or
 * they have a host entry. Refuses images that the HIP runtime could not tell apart. */
offkit_status bundle_plan(struct arena *arena, const struct layout *layout, offkit_images images,
                          const char *host, offkit_images *slots, offkit_error *err);
offkit_status bundle_write(const struct layout *layout, offkit_images slots, struct rope *out,
                           offkit_error *err);

/* For the forms' readers and writers. */
/* Refuses a compressed bundle that is past those limits. */
offkit_status bundle_check_cost(struct payload whole, uint64_t entries, uint64_t held,
                                offkit_error *err);
offkit_status bundle_label(struct arena *arena, const struct container *container,
                           struct image *image, span id, offkit_error *err);
offkit_status bundle_detect_kinds(struct reading *reading, const struct container *container,
                                  offkit_error *err);
/* For a labelled image of known kind, whose row in the table ends at `row_end`. */
const char *bundle_why_hip_skips(const struct image *image, uint64_t row_end);
/* Reads a binary bundle, plain or compressed. `*size` is where its last payload ends. */
offkit_status binary_bundle_read(struct reading *reading, struct payload whole,
                                 struct container *container, uint64_t *size, offkit_error *err);
offkit_status text_bundle_read(struct reading *reading, struct payload whole, span text,
                               struct container *container, offkit_error *err);
offkit_status binary_bundle_write(const struct layout *layout, offkit_images slots,
                                  struct rope *out, offkit_error *err);
offkit_status text_bundle_write(const struct layout *layout, offkit_images slots, struct rope *out,
                                offkit_error *err);
offkit_status compressed_bundle_write(const struct layout *layout, const struct rope *bundle,
                                      struct rope *out, offkit_error *err);
/* Whether a compressed bundle's header holds the hash of its contents. True if it is plain. */
offkit_status compressed_bundle_check_hash(const struct container *container, bool *is_true,
                                           offkit_error *err);
/* The bytes before the first payload of a binary bundle with these slots. */
offkit_status binary_bundle_table_size(struct arena *arena, offkit_images slots, uint64_t *size,
                                       offkit_error *err);
