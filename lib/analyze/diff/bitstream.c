#include "analyze/diff/bitstream.h"

struct operand {
    uint64_t encoding, value;
};

struct abbreviation {
    VEC(struct operand) operands;
};

static void read_operand(struct bit_block *block, struct operand operand)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    struct bitstream *stream = block->stream;
    uint64_t value = operand.value;
    switch (operand.encoding) {
    case AS_LITERAL: break;
    case AS_FIXED: value = bits_fixed(&block->bits, operand.value); break;
    case AS_VARIABLE: value = bits_variable(&block->bits, operand.value); break;
    case AS_CHARACTER: value = (uint8_t)characters[bits_fixed(&block->bits, 6)]; break;
    default: bits_require(&block->bits, false);
    }
    bits_require(&block->bits, stream->budget && PUSH(stream->arena, &stream->record, value));
    stream->budget -= !stream->damaged;
}

static void read_array(struct bit_block *block, struct operand element)
{
    for (uint64_t count = bits_variable(&block->bits, 6); count && !block->stream->damaged; count--)
        read_operand(block, element);
}

static void read_abbreviated(struct bit_block *block, uint64_t number)
{
    static const abbreviation_list none;
    const abbreviation_list *list =
        block->bits.kind < MOST_BLOCK_KINDS ? &block->stream->inherited[block->bits.kind] : &none;
    if (number >= list->count) {
        number -= list->count;
        list = &block->own;
    }
    bits_require(&block->bits, number < list->count);
    if (block->stream->damaged)
        return;
    const struct abbreviation *abbreviation = list->items[number];
    for (size_t i = 0; i < abbreviation->operands.count && !block->stream->damaged; i++) {
        struct operand operand = abbreviation->operands.items[i];
        if (operand.encoding == AS_ARRAY && i + 1 < abbreviation->operands.count)
            read_array(block, abbreviation->operands.items[++i]);
        else if (operand.encoding == AS_BLOB)
            block->stream->blob = bits_bytes(&block->bits, bits_variable(&block->bits, 6));
        else
            read_operand(block, operand);
    }
}

static void define_abbreviation(struct bit_block *block, abbreviation_list *list)
{
    struct arena *arena = block->stream->arena;
    struct abbreviation *abbreviation = NEW(arena, struct abbreviation, 1);
    bits_require(&block->bits, abbreviation && PUSH(arena, list, abbreviation));
    for (uint64_t count = bits_variable(&block->bits, 5);
         abbreviation && count && !block->stream->damaged; count--) {
        bool is_literal = bits_fixed(&block->bits, 1);
        struct operand operand = {is_literal ? AS_LITERAL : bits_fixed(&block->bits, 3)};
        if (operand.encoding <= AS_VARIABLE)
            operand.value = bits_variable(&block->bits, is_literal ? 8 : 5);
        bits_require(&block->bits, is_literal || operand.value <= 32);
        bits_require(&block->bits, PUSH(arena, &abbreviation->operands, operand));
    }
}

/* Each record names the kind of block that the abbreviations after it are for. */
static void read_block_info(struct bit_block *block)
{
    enum { SET_KIND = 1 };
    struct bitstream *stream = block->stream;
    uint64_t kind = MOST_BLOCK_KINDS;
    for (uint64_t code; (code = bits_code(&block->bits)) != END_BLOCK;) {
        if (code == DEFINE_ABBREVIATION && kind < MOST_BLOCK_KINDS) {
            define_abbreviation(block, &stream->inherited[kind]);
            continue;
        }
        bits_require(&block->bits, code == PLAIN_RECORD);
        bool sets_kind = bits_variable(&block->bits, 6) == SET_KIND;
        stream->record.count = 0;
        read_array(block, (struct operand){AS_VARIABLE, 6});
        kind = sets_kind && stream->record.count ? stream->record.items[0] : kind;
    }
}

struct bit_block bitstream_open(struct bitstream *stream, struct arena *arena, span bytes)
{
    *stream = (struct bitstream){arena, .budget = 8 * (uint64_t)bytes.size};
    return (struct bit_block){stream, bits_open(bytes, &stream->damaged)};
}

enum bit_item bitstream_next(struct bit_block *block, struct bit_block *inner)
{
    struct bitstream *stream = block->stream;
    for (;;) {
        uint64_t code = bits_code(&block->bits);
        stream->record.count = 0;
        stream->blob = (span){0};
        switch (code) {
        case END_BLOCK: return BITS_END;
        case DEFINE_ABBREVIATION: define_abbreviation(block, &block->own); continue;
        case ENTER_BLOCK:
            *inner = (struct bit_block){stream, bits_enter(&block->bits)};
            if (inner->bits.kind != BLOCK_INFO)
                return BITS_BLOCK;
            read_block_info(inner);
            continue;
        case PLAIN_RECORD:
            read_operand(block, (struct operand){AS_VARIABLE, 6});
            read_array(block, (struct operand){AS_VARIABLE, 6});
            break;
        default: read_abbreviated(block, code - FIRST_ABBREVIATED);
        }
        bits_require(&block->bits, stream->record.count);
        return stream->damaged ? BITS_END : BITS_RECORD;
    }
}
