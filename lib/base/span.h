/* Checked access to untrusted bytes. Nothing else indexes into an input.
 *
 * A parser slices a record, which fails if the record is not all there, then loads its fields.
 * A load outside its span gives zero, so a forgotten check cannot become a stray read. */
#pragma once

#include "support/macros.h"

#include <offkit/base.h>
#include <string.h>

typedef offkit_bytes span;

#define SPAN_LITERAL(text) ((span){(const uint8_t *)(text), sizeof(text) - 1})

static inline span span_of(const void *data, size_t size)
{
    return (span){data, size};
}

static inline span span_of_string(const char *text)
{
    return span_of(text, text ? strlen(text) : 0);
}

static inline bool span_holds(span bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

/* The bytes from `offset` on; empty if that is past the end. */
static inline span span_from(span bytes, uint64_t offset)
{
    size_t skipped = (size_t)MIN_OF(offset, bytes.size);
    return skipped ? span_of(bytes.data + skipped, bytes.size - skipped) : bytes;
}

/* At most the first `size` bytes. */
static inline span span_first(span bytes, uint64_t size)
{
    return span_of(bytes.data, (size_t)MIN_OF(size, bytes.size));
}

MUST_CHECK static inline bool span_slice(span bytes, uint64_t offset, uint64_t size, span *slice)
{
    bool inside = span_holds(bytes, offset, size);
    *slice = span_first(span_from(bytes, offset), inside ? size : 0);
    return inside;
}

/* Slices a table of `count` records. */
MUST_CHECK static inline bool span_table(span bytes, uint64_t offset, uint64_t count,
                                         uint64_t record_size, span *table)
{
    uint64_t size;
    bool overflow = __builtin_mul_overflow(count, record_size, &size);
    return span_slice(bytes, offset, overflow ? UINT64_MAX : size, table);
}

static inline span span_record(span table, uint64_t index, uint64_t record_size)
{
    return span_first(span_from(table, index * record_size), record_size);
}

/* Where `part` begins inside `whole`. */
static inline uint64_t span_offset(span whole, span part)
{
    return (uintptr_t)part.data - (uintptr_t)whole.data;
}

static inline void span_prefetch(span bytes)
{
    enum { CACHE_LINE = 64 };
    for (size_t offset = 0; offset < bytes.size; offset += CACHE_LINE)
        __builtin_prefetch(bytes.data + offset);
}

static inline bool span_starts_with(span bytes, span prefix)
{
    return bytes.size >= prefix.size &&
           (!prefix.size || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

/* Some editors begin UTF-8 text with one. */
static inline span span_skip_byte_order_mark(span text)
{
    span mark = SPAN_LITERAL("\xef\xbb\xbf");
    return span_starts_with(text, mark) ? span_from(text, mark.size) : text;
}

static inline bool span_equal(span a, span b)
{
    return a.size == b.size && span_starts_with(a, b);
}

/* The offset of the first `needle`, or the size of `bytes` if there is none. */
static inline size_t span_find(span bytes, span needle)
{
    const uint8_t *found =
        bytes.size ? memmem(bytes.data, bytes.size, needle.data, needle.size) : NULL;
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

/* The NUL-terminated string at `offset`, or NULL if it does not end inside the span. */
static inline const char *span_string(span bytes, uint64_t offset)
{
    span rest = span_from(bytes, offset);
    bool ends = rest.size && (rest.data[rest.size - 1] == 0 || memchr(rest.data, 0, rest.size));
    return ends ? (const char *)rest.data : NULL;
}

static inline size_t span_leading_zeros(span bytes)
{
    size_t count = 0;
    while (count < bytes.size && !bytes.data[count])
        count++;
    return count;
}

static inline span span_trim_zeros(span bytes)
{
    while (bytes.size && !bytes.data[bytes.size - 1])
        bytes.size--;
    return bytes;
}

static inline uint64_t load_uint(span bytes, uint64_t offset, unsigned width, bool big_endian)
{
    uint64_t value = 0;
    if (!span_holds(bytes, offset, width))
        return 0;
    memcpy(&value, bytes.data + offset, width);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        value = __builtin_bswap64(value);
    return big_endian ? __builtin_bswap64(value) >> (64 - 8 * width) : value;
}

static inline uint8_t load_u8(span bytes, uint64_t offset)
{
    return (uint8_t)load_uint(bytes, offset, 1, false);
}

static inline uint16_t load_le16(span bytes, uint64_t offset)
{
    return (uint16_t)load_uint(bytes, offset, 2, false);
}

static inline uint32_t load_le32(span bytes, uint64_t offset)
{
    return (uint32_t)load_uint(bytes, offset, 4, false);
}

static inline uint64_t load_le64(span bytes, uint64_t offset)
{
    return load_uint(bytes, offset, 8, false);
}

static inline void store_uint(uint8_t *at, unsigned width, bool big_endian, uint64_t value)
{
    for (unsigned i = 0; i < width; i++)
        at[big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static inline void store_le(uint8_t *at, unsigned width, uint64_t value)
{
    store_uint(at, width, false, value);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 ? (value + alignment - 1) / alignment * alignment : value;
}
