/* LLVM bitcode is a stream of bits, low bit first, that holds a tree of blocks. Each item begins
 * with a code whose width its block sets: 0 ends the block, 1 opens another and gives its length,
 * 3 is a record of variable-width numbers, and the others define and use abbreviations. */
#pragma once

#include "base/span.h"

#define BITCODE_MAGIC SPAN_LITERAL("BC\xc0\xde")

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATED };
/* How an abbreviation gives an operand. */
enum { AS_LITERAL, AS_FIXED, AS_VARIABLE, AS_ARRAY, AS_CHARACTER, AS_BLOB };

enum {
    BLOCK_INFO = 0,
    BLOCK_MODULE = 8,
    BLOCK_ATTRIBUTES = 10,
    BLOCK_CONSTANTS = 11,
    BLOCK_BODY = 12,
    BLOCK_PRODUCER = 13,
    BLOCK_VALUE_NAMES = 14,
    BLOCK_METADATA = 15,
    BLOCK_STRINGS = 23,
    BLOCK_SYMBOLS = 25,
};
#define TOP_LEVEL UINT64_MAX

/* A place in a block. */
struct bits {
    bool *damaged; /* shared by a stream's blocks. It sticks, and every read then gives zero. */
    uint64_t kind;
    span bytes;
    uint64_t bit;
    unsigned code_width;
};

/* The top level of `bytes`, which begin with the magic. */
static inline struct bits bits_open(span bytes, bool *damaged)
{
    return (struct bits){damaged, TOP_LEVEL, bytes, 8 * BITCODE_MAGIC.size, 2};
}

static inline void bits_require(const struct bits *bits, bool condition)
{
    *bits->damaged |= !condition;
}

static inline uint64_t bits_fixed(struct bits *bits, uint64_t width)
{
    bits_require(bits, width <= 32 && bits->bit + width <= 8 * (uint64_t)bits->bytes.size);
    if (*bits->damaged)
        return 0;
    unsigned skipped = bits->bit % 8;
    uint64_t word =
        load_uint(bits->bytes, bits->bit / 8, (unsigned)(skipped + width + 7) / 8, false);
    bits->bit += width;
    return word >> skipped & ((1ULL << width) - 1);
}

/* Chunks of `width` bits, each with a top bit that says another follows. */
static inline uint64_t bits_variable(struct bits *bits, uint64_t width)
{
    uint64_t value = 0, more = width ? 1ULL << (width - 1) : 0;
    for (uint64_t shift = 0; shift < 64 && width != 1; shift += width - 1) {
        uint64_t chunk = bits_fixed(bits, width);
        value |= (chunk & ~more) << shift;
        if (!(chunk & more))
            return value;
    }
    bits_require(bits, false);
    return 0;
}

/* They begin and end on a whole word. */
static inline span bits_bytes(struct bits *bits, uint64_t size)
{
    span bytes;
    uint64_t start = align_up(bits->bit, 32) / 8;
    bits_require(bits, span_slice(bits->bytes, start, size, &bytes));
    bits->bit = 8 * (start + align_up(bytes.size, 4));
    return bytes;
}

/* What comes next. The top level has no end of its own, and may have a few stray bytes there. */
static inline uint64_t bits_code(struct bits *bits)
{
    bool is_over = bits->kind == TOP_LEVEL && bits->bit / 8 + 8 >= bits->bytes.size;
    return is_over ? END_BLOCK : bits_fixed(bits, bits->code_width);
}

/* Steps over the block that ENTER_BLOCK announced, and returns its start. */
static inline struct bits bits_enter(struct bits *outer)
{
    uint64_t kind = bits_variable(outer, 8), code_width = bits_variable(outer, 4);
    bits_require(outer, code_width >= 2 && code_width <= 32);
    outer->bit = align_up(outer->bit, 32);
    span bytes = bits_bytes(outer, 4 * bits_fixed(outer, 32));
    return (struct bits){outer->damaged, kind, bytes, 0, (unsigned)code_width};
}
