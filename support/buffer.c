#include "support/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The advice covers whole pages at both ends, so that malloc's mapping stays in one piece and can
 * still be grown in place. */
void prefer_huge_pages(void *data, size_t size)
{
    if (size < 4 * MIB)
        return;
    size_t into_page = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((uint8_t *)data - into_page, size + into_page, MADV_HUGEPAGE);
}

uint8_t *buffer_grow(struct buffer *buffer, size_t extra)
{
    if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t capacity = MAX_OF(buffer->size + extra, buffer->capacity + buffer->capacity / 2 + 256);
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    prefer_huge_pages(data, capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

/* Listings print millions of numbers, and printf would be most of their time. */
void buffer_decimal(struct buffer *buffer, uint64_t value)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    buffer_append(buffer, digits + first, sizeof digits - first);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128; buffer_reserve(buffer, room);) {
        va_list args;
        va_start(args, format);
        int length = vsnprintf((char *)buffer->data + buffer->size, room, format, args);
        va_end(args);
        if (length >= 0 && (size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        buffer->failed = length < 0;
        room = (size_t)length + 1;
    }
}

const char *buffer_string(struct buffer *buffer)
{
    uint8_t *end = buffer_reserve(buffer, 1);
    if (!end)
        return "";
    *end = 0;
    return (const char *)buffer->data;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
