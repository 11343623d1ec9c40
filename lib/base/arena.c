#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

struct arena_block {
    struct arena_block *previous;
    max_align_t data[];
};

struct arena_task {
    struct arena_task *previous;
    void (*release)(void *);
    void *object;
};

/* A sanitizer finds overruns only if each allocation is a block of its own. */
#ifdef OFFKIT_SANITIZED
enum { SMALLEST_BLOCK = 0, LARGEST_BLOCK = 0 };
#else
enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 16 * 1024 * 1024 };
#endif

static void *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    prefer_huge_pages(block, size);
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        arena->failed = true;
        return NULL;
    }
    size_t rounded = (size_t)align_up(MAX_OF(bytes, 1), alignof(max_align_t));
    if (rounded > arena->room) {
        size_t block_size = MIN_OF(4 * arena->block_size + SMALLEST_BLOCK, (size_t)LARGEST_BLOCK);
        if (rounded > block_size / 2)
            return add_block(arena, bytes);
        uint8_t *block = add_block(arena, block_size);
        if (!block)
            return NULL;
        arena->next = block;
        arena->room = arena->block_size = block_size;
    }
    arena->next += rounded;
    arena->room -= rounded;
    return arena->next - rounded;
}

char *arena_string(struct arena *arena, span text)
{
    char *copy = NEW(arena, char, text.size + 1);
    if (copy && text.size)
        memcpy(copy, text.data, text.size);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    char *text = NEW(arena, char, length < 0 ? SIZE_MAX : (size_t)length + 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    va_end(args);
    return text;
}

bool arena_defer(struct arena *arena, void (*release)(void *), void *object)
{
    struct arena_task *task = NEW(arena, struct arena_task, 1);
    if (!task) {
        release(object);
        return false;
    }
    *task = (struct arena_task){arena->tasks, release, object};
    arena->tasks = task;
    return true;
}

bool arena_adopt(struct arena *arena, struct buffer *buffer, span *bytes)
{
    struct buffer taken = *buffer;
    *buffer = (struct buffer){0};
    arena->failed |= taken.failed;
    bool kept = arena_defer(arena, free, taken.data) && !taken.failed;
    *bytes = kept ? span_of(taken.data, taken.size) : (span){0};
    return kept;
}

void arena_free(struct arena *arena)
{
    for (struct arena_task *task = arena->tasks; task; task = task->previous)
        task->release(task->object);
    for (struct arena_block *block = arena->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

bool vec_grow(struct arena *arena, void *items_pointer, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? 2 * *capacity : 2;
    void *items, *grown = arena_array(arena, larger, item_size);
    if (!grown)
        return false;
    memcpy((void *)&items, items_pointer, sizeof items);
    if (*capacity)
        memcpy(grown, items, *capacity * item_size);
    memcpy(items_pointer, (void *)&grown, sizeof grown);
    *capacity = larger;
    return true;
}
