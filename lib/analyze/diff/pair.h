/* Deciding which image, or which piece, of one side is which of the other. */
#pragma once

#include "analyze/diff/digest.h"
#include "container/container.h"

#define UNPAIRED SIZE_MAX

enum { BEFORE, AFTER };

/* Two lists, and for each item its partner in the other list. */
struct pairing {
    size_t count[2];
    size_t *partner[2];
};

offkit_status pairing_open(struct pairing *pairing, struct arena *arena, size_t before,
                           size_t after, offkit_error *err);
/* An item's key, or 0 if it takes no part. */
typedef uint64_t key_function(const void *context, unsigned side, size_t index);
/* Pairs the items that are still alone and have equal keys, in order. */
offkit_status pair_by(struct pairing *pairing, key_function *key_of, const void *context,
                      offkit_error *err);

/* What is known of an image. Each stage is reached only if the one before found it no partner. */
struct version {
    const offkit_image *image;
    uint64_t label;
    uint64_t stored_hash, hash; /* of its bytes as stored and as unpacked; 0 if not known */
    struct digest digest;
};

struct image_pairs {
    struct arena arena;
    struct version *versions[2];
    struct pairing pairing;
};

offkit_status pair_images(struct image_pairs *pairs, const offkit_images images[2], unsigned jobs,
                          offkit_error *err);
void image_pairs_free(struct image_pairs *pairs);

/* Describes how two versions differ; one of them may be NULL. `glob` narrows the parts, if it is
 * set. The result lives in `arena`. */
offkit_status compare_versions(struct arena *arena, const struct version *before,
                               const struct version *after, const char *glob,
                               offkit_image_change *change, offkit_error *err);
