#include "analyze/diff/bitstream.h"

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATION };
enum { LITERAL, FIXED, VARIABLE, ARRAY, CHARACTER, BLOB };
enum { BLOCK_INFO = 0 };

struct operand {
    uint64_t encoding, value;
};

struct abbreviation {
    VEC(struct operand) operands;
};

static void require(struct bit_block *block, bool condition)
{
    block->stream->damaged |= !condition;
}

static uint64_t read_fixed(struct bit_block *block, uint64_t width)
{
    require(block, width <= 32 && block->bit + width <= 8 * (uint64_t)block->bytes.size);
    if (block->stream->damaged)
        return 0;
    unsigned skipped = block->bit % 8;
    uint64_t word =
        load_uint(block->bytes, block->bit / 8, (unsigned)(skipped + width + 7) / 8, false);
    block->bit += width;
    return word >> skipped & ((1ULL << width) - 1);
}

static uint64_t read_variable(struct bit_block *block, uint64_t width)
{
    uint64_t value = 0, more = width ? 1ULL << (width - 1) : 0;
    for (uint64_t shift = 0; shift < 64 && width != 1; shift += width - 1) {
        uint64_t chunk = read_fixed(block, width);
        value |= (chunk & ~more) << shift;
        if (!(chunk & more))
            return value;
    }
    require(block, false);
    return 0;
}

/* They begin and end on a whole word. */
static span read_bytes(struct bit_block *block, uint64_t size)
{
    span bytes;
    uint64_t start = align_up(block->bit, 32) / 8;
    require(block, span_slice(block->bytes, start, size, &bytes));
    block->bit = 8 * (start + align_up(bytes.size, 4));
    return bytes;
}

static void read_operand(struct bit_block *block, struct operand operand)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    struct bitstream *stream = block->stream;
    uint64_t value = operand.value;
    switch (operand.encoding) {
    case LITERAL: break;
    case FIXED: value = read_fixed(block, operand.value); break;
    case VARIABLE: value = read_variable(block, operand.value); break;
    case CHARACTER: value = (uint8_t)characters[read_fixed(block, 6)]; break;
    default: require(block, false);
    }
    require(block, stream->budget && PUSH(stream->arena, &stream->record, value));
    stream->budget -= !stream->damaged;
}

static void read_array(struct bit_block *block, struct operand element)
{
    for (uint64_t count = read_variable(block, 6); count && !block->stream->damaged; count--)
        read_operand(block, element);
}

static void read_abbreviated(struct bit_block *block, uint64_t number)
{
    static const abbreviation_list none;
    const abbreviation_list *list =
        block->kind < MOST_BLOCK_KINDS ? &block->stream->inherited[block->kind] : &none;
    if (number >= list->count) {
        number -= list->count;
        list = &block->own;
    }
    require(block, number < list->count);
    if (block->stream->damaged)
        return;
    const struct abbreviation *abbreviation = list->items[number];
    for (size_t i = 0; i < abbreviation->operands.count && !block->stream->damaged; i++) {
        struct operand operand = abbreviation->operands.items[i];
        if (operand.encoding == ARRAY && i + 1 < abbreviation->operands.count)
            read_array(block, abbreviation->operands.items[++i]);
        else if (operand.encoding == BLOB)
            block->stream->blob = read_bytes(block, read_variable(block, 6));
        else
            read_operand(block, operand);
    }
}

static void define_abbreviation(struct bit_block *block, abbreviation_list *list)
{
    struct arena *arena = block->stream->arena;
    struct abbreviation *abbreviation = NEW(arena, struct abbreviation, 1);
    require(block, abbreviation && PUSH(arena, list, abbreviation));
    for (uint64_t count = read_variable(block, 5); abbreviation && count && !block->stream->damaged;
         count--) {
        bool is_literal = read_fixed(block, 1);
        struct operand operand = {is_literal ? LITERAL : read_fixed(block, 3)};
        if (operand.encoding <= VARIABLE)
            operand.value = read_variable(block, is_literal ? 8 : 5);
        require(block, is_literal || operand.value <= 32);
        require(block, PUSH(arena, &abbreviation->operands, operand));
    }
}

/* Each record names the kind of block that the abbreviations after it are for. */
static void read_block_info(struct bit_block *block)
{
    enum { SET_KIND = 1 };
    struct bitstream *stream = block->stream;
    uint64_t kind = MOST_BLOCK_KINDS;
    for (uint64_t code; (code = read_fixed(block, block->code_width)) != END_BLOCK;) {
        if (code == DEFINE_ABBREVIATION && kind < MOST_BLOCK_KINDS) {
            define_abbreviation(block, &stream->inherited[kind]);
            continue;
        }
        require(block, code == PLAIN_RECORD);
        bool sets_kind = read_variable(block, 6) == SET_KIND;
        stream->record.count = 0;
        read_array(block, (struct operand){VARIABLE, 6});
        kind = sets_kind && stream->record.count ? stream->record.items[0] : kind;
    }
}

static void enter_block(struct bit_block *block, struct bit_block *inner)
{
    *inner = (struct bit_block){block->stream, read_variable(block, 8)};
    inner->code_width = (unsigned)read_variable(block, 4);
    block->bit = align_up(block->bit, 32);
    inner->bytes = read_bytes(block, 4 * read_fixed(block, 32));
}

struct bit_block bitstream_open(struct bitstream *stream, struct arena *arena, span bytes)
{
    *stream = (struct bitstream){arena, .budget = 8 * (uint64_t)bytes.size};
    return (struct bit_block){stream, UINT64_MAX, bytes, 32, 2};
}

enum bit_item bitstream_next(struct bit_block *block, struct bit_block *inner)
{
    struct bitstream *stream = block->stream;
    /* Like LLVM, ignore a few stray bytes at the end. */
    while (block->kind != UINT64_MAX || block->bit / 8 + 8 < block->bytes.size) {
        uint64_t code = read_fixed(block, block->code_width);
        stream->record.count = 0;
        stream->blob = (span){0};
        switch (code) {
        case END_BLOCK: return BITS_END;
        case DEFINE_ABBREVIATION: define_abbreviation(block, &block->own); continue;
        case ENTER_BLOCK:
            enter_block(block, inner);
            if (inner->kind != BLOCK_INFO)
                return BITS_BLOCK;
            read_block_info(inner);
            continue;
        case PLAIN_RECORD:
            read_operand(block, (struct operand){VARIABLE, 6});
            read_array(block, (struct operand){VARIABLE, 6});
            break;
        default: read_abbreviated(block, code - FIRST_ABBREVIATION);
        }
        require(block, stream->record.count);
        return stream->damaged ? BITS_END : BITS_RECORD;
    }
    return BITS_END;
}
