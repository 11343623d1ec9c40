/* Walking all of an LLVM bitstream, abbreviated records included.
 *
 * An abbreviation is a list of operands, each a literal or a way to read a number. A block knows
 * those that it has defined itself, after those that the BLOCKINFO block gave to its kind. */
#pragma once

#include "base/arena.h"
#include "image/bits.h"

enum { MOST_BLOCK_KINDS = 32 };

typedef VEC(const struct abbreviation *) abbreviation_list;

struct bitstream {
    struct arena *arena;
    abbreviation_list inherited[MOST_BLOCK_KINDS];
    uint64_t budget; /* of operands, since a literal takes no bits */
    /* The latest record: its code, then its operands. */
    VEC(uint64_t) record;
    span blob;
    bool damaged;
};

struct bit_block {
    struct bitstream *stream;
    struct bits bits;
    abbreviation_list own;
};

enum bit_item { BITS_END, BITS_BLOCK, BITS_RECORD };

/* The top level of `bytes`, which begin with the magic. */
struct bit_block bitstream_open(struct bitstream *stream, struct arena *arena, span bytes);
/* Reads a record into the stream, or steps over a block and opens it as `inner`. */
enum bit_item bitstream_next(struct bit_block *block, struct bit_block *inner);
