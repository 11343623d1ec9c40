/* An output, planned as a list of pieces before any of it is written.
 *
 * Every writer only lays out a rope. Its size is then known, so it can nest in another (a fatbin
 * in an object), and payloads go from file to file without passing through the heap.
 * Adding never fails on the spot: the arena remembers, and reading the rope reports it. */
#pragma once

#include "base/payload.h"

struct rope {
    struct arena *arena;
    VEC(struct payload) pieces;
    uint64_t size;
};

void rope_payload(struct rope *rope, struct payload payload);
/* Borrows the bytes. */
void rope_add(struct rope *rope, span bytes);
void rope_copy(struct rope *rope, const void *data, size_t size);
/* Takes over the buffer's bytes, leaving it empty. */
void rope_adopt(struct rope *rope, struct buffer *buffer);
void rope_zeros(struct rope *rope, uint64_t count);
/* Adds zeros up to a multiple of `alignment`. */
void rope_align(struct rope *rope, uint64_t alignment);
/* Borrows the other rope's bytes. */
void rope_append(struct rope *rope, const struct rope *other);

/* Calls `take` on the rope's bytes in order, decompressing where needed. */
typedef offkit_status rope_consumer(void *context, const struct input *source, span bytes,
                                    offkit_error *err);
offkit_status rope_read(const struct rope *rope, rope_consumer *take, void *context,
                        offkit_error *err);
offkit_status rope_flatten(const struct rope *rope, struct buffer *out, offkit_error *err);
/* Fails if a file that the rope reads has been written to. rope_read() ends with this. */
offkit_status rope_check_unchanged(const struct rope *rope, offkit_error *err);

/* A rope's bytes side by side. Where files' pages can be mapped into place, they are not copied. */
struct rope_view {
    span bytes;
    struct buffer copy;
    bool is_mapping;
};

offkit_status rope_view(const struct rope *rope, struct rope_view *view, offkit_error *err);
void rope_view_free(struct rope_view *view);
