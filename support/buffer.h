/* Growable bytes. A failed allocation sticks, so a writer appends freely and checks once. */
#pragma once

#include "support/macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

void buffer_decimal(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a C string, valid until the next change; "" after a failure. */
const char *buffer_string(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
/* For memory from malloc. Faulting small pages in takes as long as decompressing into them. */
void prefer_huge_pages(void *data, size_t size);
/* The slow part of buffer_reserve(). */
uint8_t *buffer_grow(struct buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns where they go, or NULL. The size is unchanged. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    bool fits = buffer->data && !buffer->failed && extra <= buffer->capacity - buffer->size;
    return fits ? buffer->data + buffer->size : buffer_grow(buffer, extra);
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *end = size ? buffer_reserve(buffer, size) : NULL;
    if (end) {
        memcpy(end, data, size);
        buffer->size += size;
    }
}

static inline void buffer_fill(struct buffer *buffer, uint8_t byte, size_t count)
{
    uint8_t *end = buffer_reserve(buffer, count);
    if (end) {
        memset(end, byte, count);
        buffer->size += count;
    }
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}
