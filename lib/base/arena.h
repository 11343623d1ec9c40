/* Memory that is released all at once. Each open file and each operation owns one arena, so early
 * returns leak nothing. An arena belongs to one thread at a time. */
#pragma once

#include "base/span.h"
#include "support/buffer.h"

struct arena {
    struct arena_block *blocks;
    struct arena_task *tasks;
    uint8_t *next;
    size_t room, block_size;
    bool failed; /* some allocation has failed */
};

/* All of these return NULL when memory runs out. New memory is zero. */
void *arena_array(struct arena *arena, size_t count, size_t size);
#define NEW(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))
/* A copy with a NUL after it. */
char *arena_string(struct arena *arena, span text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* A copy of a C string. NULL gives NULL; only `failed` tells that from a lack of memory. */
static inline char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_string(arena, span_of_string(text)) : NULL;
}

/* Calls `release(object)` when the arena is freed, or at once if that cannot be recorded. */
MUST_CHECK bool arena_defer(struct arena *arena, void (*release)(void *), void *object);
/* Takes over a buffer's bytes, leaving it empty. False if the buffer had failed. */
MUST_CHECK bool arena_adopt(struct arena *arena, struct buffer *buffer, span *bytes);
void arena_free(struct arena *arena);

/* A growable array in an arena. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Appends a value; false when memory runs out. Pointers to the items do not survive it. */
#define PUSH(arena, vec, ...)                                                                      \
    (((vec)->count < (vec)->capacity ||                                                            \
      vec_grow(arena, (void *)&(vec)->items, &(vec)->capacity, sizeof *(vec)->items)) &&           \
     ((vec)->items[(vec)->count] = (__VA_ARGS__), ++(vec)->count))
bool vec_grow(struct arena *arena, void *items_pointer, size_t *capacity, size_t item_size);
