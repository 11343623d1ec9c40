#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct map_slot {
    span key;
    uint64_t hash; /* zero in an empty slot */
    size_t value;
};

/* The seed moves with the address space, so a file cannot be built to make its names collide.
 * No output depends on the order of the slots. */
static uint64_t hash_of(span key)
{
    return XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)&map_get) | 1ULL << 63;
}

static struct map_slot *find_slot(const struct map *map, span key, uint64_t hash)
{
    for (size_t i = (size_t)hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->hash || (slot->hash == hash && span_equal(slot->key, key)))
            return slot;
    }
}

static bool grow(struct arena *arena, struct map *map)
{
    struct map larger = {.count = map->count, .capacity = MAX_OF(2 * map->capacity, 16)};
    larger.slots = NEW(arena, struct map_slot, larger.capacity);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].hash)
            *find_slot(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
    *map = larger;
    return true;
}

size_t map_get(const struct map *map, span key)
{
    const struct map_slot *slot = map->count ? find_slot(map, key, hash_of(key)) : NULL;
    return slot && slot->hash ? slot->value : MAP_MISSING;
}

size_t *map_at(struct arena *arena, struct map *map, span key)
{
    if (2 * map->count >= map->capacity && !grow(arena, map))
        return NULL;
    uint64_t hash = hash_of(key);
    struct map_slot *slot = find_slot(map, key, hash);
    if (!slot->hash) {
        *slot = (struct map_slot){key, hash, MAP_MISSING};
        map->count++;
    }
    return &slot->value;
}
