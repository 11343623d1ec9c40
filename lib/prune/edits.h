/* Changes to a file, gathered in any order and applied while it is copied. */
#pragma once

#include "host/file.h"

struct edits {
    struct arena *arena;
    const struct member *member; /* offsets count from its start */
    VEC(struct edit) list;
};

/* As with a rope, adding never fails on the spot. */
void edit_bytes(struct edits *edits, uint64_t offset, uint64_t size, const struct rope *contents);
/* Stores a number in the ELF file's byte order. */
void edit_number(struct edits *edits, uint64_t offset, unsigned width, uint64_t value);
/* Call once, after the last change. Fails if two of them overlap. */
offkit_status edits_finish(struct edits *edits, offkit_error *err);
/* Whether a change begins in that range. */
bool edits_touch(const struct edits *edits, uint64_t offset, uint64_t size);
/* Appends a range of the file, with the changes that lie in it. */
offkit_status edits_copy(const struct edits *edits, uint64_t offset, uint64_t size,
                         struct rope *out, offkit_error *err);

/* In an array sorted by the uint64_t that begins each item, the first that is `key` or above. */
size_t lower_bound(const void *items, size_t count, size_t size, uint64_t key);
void sort_by_key(void *items, size_t count, size_t size);
#define LOWER_BOUND(list, key) lower_bound((list).items, (list).count, sizeof *(list).items, key)
#define SORT_BY_KEY(list) sort_by_key((list).items, (list).count, sizeof *(list).items)
