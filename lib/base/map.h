/* A hash map from strings to indices, kept in an arena. Keys are borrowed. */
#pragma once

#include "base/arena.h"

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

#define MAP_MISSING SIZE_MAX

/* The value for `key`, or MAP_MISSING. */
size_t map_get(const struct map *map, span key);
/* Where the value for `key` is kept, MAP_MISSING if the key is new; NULL when memory runs out.
 * The pointer is valid until the next call. */
size_t *map_at(struct arena *arena, struct map *map, span key);

/* Sets the value for `key`; false when memory runs out. */
MUST_CHECK static inline bool map_put(struct arena *arena, struct map *map, span key, size_t value)
{
    size_t *slot = map_at(arena, map, key);
    if (slot)
        *slot = value;
    return slot != NULL;
}
