/* Containers and their images, and the table of formats. */
#pragma once

#include "base/compress.h"
#include "image/image.h"
#include "target/target.h"

#include <offkit/pack.h>

enum { OLDEST_LLVM = 16, DEFAULT_LLVM = 22, NEWEST_LLVM = 23 };

/* The three shapes of a clang offload bundle. Other containers are always binary. */
enum form { FORM_BINARY, FORM_TEXT, FORM_OBJECT };

struct image {
    offkit_image api;
    struct payload payload;
    bool is_placeholder; /* a bundle's empty host entry: kept for rewriting, but not listed */
    bool ends_in_nul;    /* stored text, whose terminator is no part of the image */

    /* The label as its own format has it, so that what offkit does not know survives. */
    offkit_format label_format;
    uint16_t kind_number, runtime_number; /* offload */
    uint32_t flags;                       /* offload */
    span header;                          /* fatbin */
    const char *id;                       /* bundle */

    const char *why_hip_skips; /* NULL unless HIP's search of its bundle would miss it */
};

/* How a container is written. A container that was read says how it had been. */
struct layout {
    offkit_format format;
    enum form form;
    unsigned version;         /* of an offload binary or a compressed bundle; 0 for the default */
    uint64_t alignment;       /* of a bundle's images */
    const char *text_comment; /* of a text bundle */
    unsigned llvm; /* renumbers offload binaries for that release; 0 keeps their numbers */
    offkit_compression compression;
    unsigned jobs;
};

struct container {
    offkit_container api;
    struct layout layout;
    VEC(struct image *) slots; /* images and placeholders, in order */
    const struct input *input;
    span bytes;
    span region; /* the section or file in which it follows other containers */
    span host;   /* the ELF file that holds it, if any */
    size_t section_index;
    bool in_data; /* found by scanning a section that is not the compiler's own */
    /* Containers with the same unit are alternatives, from which a runtime loads one image. Only
     * offload binaries share one, because each holds a single image. */
    const struct container *unit;
};

static inline const struct image *image_of(const offkit_image *image)
{
    return (const struct image *)image;
}

static inline const struct container *container_of(const offkit_image *image)
{
    return (const struct container *)image->container;
}

/* The GPU that the label names: in its arch or, without one, in its triple. */
static inline struct target image_target(const offkit_image *image)
{
    struct target target;
    target_parse(offkit_image_target(image), &target);
    return target;
}

/* What a reader works with. */
struct reading {
    struct arena *arena;
    struct payload_reader *scratch;
};

struct container_format {
    offkit_format format;
    span magic;
    /* Whether bytes that begin with the magic are more than a coincidence, or a constant in a
     * program that handles the format. */
    bool (*is_plausible)(span bytes);
    /* Parses the container that begins `bytes`: sets its `bytes` and layout, and adds its slots. */
    offkit_status (*read)(struct reading *reading, span bytes, struct container *container,
                          offkit_error *err);
};

extern const struct container_format offload_format, fatbin_format, bundle_format,
    compressed_bundle_format, text_bundle_format;
/* Those that begin with a magic, of at least four bytes. */
extern const struct container_format *const binary_formats[4];

/* The format whose magic begins `bytes`, or NULL. */
const struct container_format *container_format_of(span bytes);
/* Reads a container, whose place is already set, and lists its images. */
offkit_status container_read(struct reading *reading, const struct container_format *format,
                             span bytes, struct container *container, offkit_error *err);
/* Lays out a container at the end of `out`. */
offkit_status container_write(const struct layout *layout, offkit_images slots, struct rope *out,
                              offkit_error *err);
/* Checks a caller's options and turns them into a layout and its slots. */
offkit_status container_plan(struct arena *arena, const offkit_pack_options *options,
                             offkit_images images, struct layout *layout, offkit_images *slots,
                             offkit_error *err);
offkit_status layout_check_codec(offkit_format format, offkit_codec codec, offkit_error *err);
/* 0, for the default, passes. */
offkit_status check_llvm_version(unsigned llvm, offkit_error *err);

/* For readers: a new slot, or NULL when memory runs out. */
struct image *container_add(struct arena *arena, struct container *container,
                            struct payload payload);
/* For readers: fills in the public fields that follow from the slots. */
offkit_status container_finish(struct arena *arena, struct container *container, offkit_error *err);
/* For readers: refuses slots that overlap each other or the first `table_size` bytes. */
offkit_status container_check_overlap(struct arena *arena, const struct container *container,
                                      uint64_t table_size, offkit_error *err);
/* For readers: tells the kind from the payload's first bytes. */
offkit_status image_detect_kind(struct reading *reading, struct image *image, offkit_error *err);

static inline offkit_images container_slots(const struct container *container)
{
    return (offkit_images){(const offkit_image *const *)container->slots.items,
                           container->slots.count};
}

/* The image's bytes, valid until the reader's next use. */
offkit_status image_read(struct payload_reader *reader, const offkit_image *image, span *bytes,
                         offkit_error *err);
/* The same, valid as long as the arena and the file. */
offkit_status image_load(struct arena *arena, const offkit_image *image, span *bytes,
                         offkit_error *err);
/* Those bytes as a payload, which is tied to their file if they are stored plain. */
struct payload loaded_payload(const offkit_image *image, span bytes);
/* A payload of exactly the image's bytes; it is decompressed now only if that is the only way to
 * know its size. */
offkit_status image_payload(struct arena *arena, const offkit_image *image, struct payload *payload,
                            offkit_error *err);
/* Fails if a file that they come from has been written to since it was opened. */
offkit_status images_check_unchanged(offkit_images images, offkit_error *err);
/* Replaces images that are themselves containers by what they hold. */
offkit_status images_flatten(struct arena *arena, offkit_images images, offkit_images *flat,
                             offkit_error *err);
/* The value of a metadata key, or NULL. */
const char *image_metadata(const offkit_image *image, const char *key);

/* "FILE(MEMBER): image N", for messages. A bare image is just its file. */
struct place {
    char text[512];
};
struct place place_in_file(const char *file, const char *member);
struct place image_place(const offkit_image *image);
#define TRY_IMAGE(call, image) TRY_AT(call, "%s", image_place(image).text)
/* Fails with a message about one image. */
#define image_failure(err, image, status, ...)                                                     \
    (error_set(err, status, __VA_ARGS__), error_prefix(err, "%s", image_place(image).text),        \
     (status))
