/* Cutting up LLVM bitcode. The body of each function is a piece, and the rest of the module is one
 * more. Records are hashed as they are, so a change that renumbers the module's types or globals
 * shows in every function that mentions a later one. */
#include "analyze/diff/bitstream.h"
#include "analyze/diff/digest.h"
#include "image/reader.h"

#include <stdlib.h>

enum { VARIABLE = 7, FUNCTION = 8, COMDAT = 12, ALIAS = 14 }; /* a module's records */
enum { DEEPEST_BLOCK = 8 };

struct module {
    struct cutter *cutter;
    struct bitstream stream;
    span strings;
    uint64_t name_bytes;   /* read so far */
    uint32_t file_id[2];   /* the device and inode in the names of OpenMP regions */
    VEC(size_t) functions; /* the pieces of those with a body, in the order of the bodies */
    size_t bodies;
};

static uint64_t operand(const struct module *module, size_t index)
{
    return index + 1 < module->stream.record.count ? module->stream.record.items[index + 1] : 0;
}

static uint64_t hash_record(const struct module *module)
{
    span record =
        span_of(module->stream.record.items, module->stream.record.count * sizeof(uint64_t));
    return hash_mix(hash_bytes(record), hash_bytes(module->stream.blob));
}

static void clear_operand(struct module *module, size_t index)
{
    if (index + 1 < module->stream.record.count)
        module->stream.record.items[index + 1] = 0;
}

static void note_file_id(struct module *module, const char *name)
{
    if (!span_starts_with(span_of_string(name), SPAN_LITERAL(REGION_PREFIX)))
        return;
    char *end;
    module->file_id[0] = (uint32_t)strtoul(name + strlen(REGION_PREFIX), &end, 16);
    module->file_id[1] = (uint32_t)strtoul(end + (*end == '_'), NULL, 16);
}

/* The record opens with the place of its name. A later operand is the place of another. */
static offkit_status hash_global(struct module *module, uint64_t code, uint64_t *hash,
                                 offkit_error *err)
{
    enum { CONVENTION = 3, IS_PROTOTYPE = 4, VARIABLE_PARTITION = 16, FUNCTION_PARTITION = 19 };
    enum { PTX_KERNEL = 71, SPIR_KERNEL = 76, AMDGPU_KERNEL = 91 };
    struct cutter *cutter = module->cutter;
    span name;
    if (!span_slice(module->strings, operand(module, 0), operand(module, 1), &name) ||
        (module->name_bytes += name.size) > 16 * (uint64_t)module->strings.size)
        return malformed(err, "the names of the bitcode's symbols are corrupt");
    clear_operand(module, 0);
    clear_operand(module, 1);
    clear_operand(module, code == FUNCTION ? FUNCTION_PARTITION : VARIABLE_PARTITION);
    *hash = hash_mix(hash_record(module), hash_name(name));
    if (code != FUNCTION || operand(module, IS_PROTOTYPE))
        return OFFKIT_OK;
    uint64_t convention = operand(module, CONVENTION);
    bool is_kernel =
        convention == PTX_KERNEL || convention == SPIR_KERNEL || convention == AMDGPU_KERNEL;
    const char *text = arena_string(&cutter->scratch, name);
    size_t piece;
    NEED(text);
    note_file_id(module, text);
    TRY(add_piece(cutter, is_kernel ? ROLE_KERNEL : ROLE_FUNCTION, text, 0, &piece, err));
    NEED(PUSH(&cutter->scratch, &module->functions, piece));
    return OFFKIT_OK;
}

static uint64_t hash_constant(struct module *module, uint64_t code)
{
    enum { INTEGER = 4, STRING = 8, C_STRING = 9 };
    uint64_t first = operand(module, 0);
    uint32_t value =
        (uint32_t)(first & 1 ? 0 - (first >> 1) : first >> 1); /* the sign comes last */
    if (code == INTEGER && value && (value == module->file_id[0] || value == module->file_id[1]))
        return value == module->file_id[0];
    if (code != STRING && code != C_STRING)
        return hash_record(module);
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i + 1 < module->stream.record.count; i++)
        buffer_fill(&text, (uint8_t)operand(module, i), 1);
    module->cutter->scratch.failed |= text.failed;
    return hash_data(span_of(text.data, text.size));
}

/* The source's path, and places within the stream. */
static bool is_metadata(uint64_t block, uint64_t code)
{
    enum { NAMES_OFFSET = 13, SOURCE = 16, HASH = 17, INDEX_OFFSET = 38, INDEX = 39 };
    return block == BLOCK_MODULE
               ? code == NAMES_OFFSET || code == SOURCE || code == HASH
               : block == BLOCK_METADATA && (code == INDEX_OFFSET || code == INDEX);
}

static offkit_status hash_block(struct module *module, struct bit_block *block, unsigned depth,
                                uint64_t *result, offkit_error *err)
{
    struct bit_block inner;
    *result = block->bits.kind;
    if (depth > DEEPEST_BLOCK)
        return malformed(err, "the bitcode's blocks nest too deeply");
    for (enum bit_item item; (item = bitstream_next(block, &inner)) != BITS_END;) {
        uint64_t code = item == BITS_RECORD ? module->stream.record.items[0] : 0, hash;
        bool is_named = code == VARIABLE || code == FUNCTION || code == COMDAT || code == ALIAS;
        if (item == BITS_BLOCK ? inner.bits.kind == BLOCK_VALUE_NAMES
                               : is_metadata(block->bits.kind, code))
            continue;
        if (item == BITS_BLOCK)
            TRY(hash_block(module, &inner, depth + 1, &hash, err));
        else if (block->bits.kind == BLOCK_MODULE && is_named)
            TRY(hash_global(module, code, &hash, err));
        else
            hash = block->bits.kind == BLOCK_CONSTANTS && depth == 1 ? hash_constant(module, code)
                                                                     : hash_record(module);
        if (item == BITS_BLOCK && inner.bits.kind == BLOCK_BODY &&
            module->bodies < module->functions.count) {
            struct piece *function =
                piece_at(module->cutter, module->functions.items[module->bodies++]);
            function->hash = hash;
            function->figures.size = figure(inner.bits.bytes.size);
        } else {
            *result = hash_mix(*result, hash);
        }
    }
    return OFFKIT_OK;
}

static offkit_status hash_modules(struct module *module, struct bit_block top, offkit_error *err)
{
    struct bit_block block;
    for (uint64_t hash; bitstream_next(&top, &block) == BITS_BLOCK;) {
        if (block.bits.kind == BLOCK_PRODUCER || block.bits.kind == BLOCK_STRINGS ||
            block.bits.kind == BLOCK_SYMBOLS)
            continue;
        TRY(hash_block(module, &block, 0, &hash, err));
        TRY(add_remainder(module->cutter, ROLE_OTHER, "module", 0, hash, err));
    }
    NEED(!module->cutter->scratch.failed);
    return module->stream.damaged ? malformed(err, "the bitcode is corrupt") : OFFKIT_OK;
}

offkit_status cut_bitcode(struct cutter *cutter, span bytes, offkit_error *err)
{
    struct module module = {cutter};
    struct bit_block start = bitstream_open(&module.stream, &cutter->scratch, bytes), block, inner;
    size_t tables = 0;
    for (struct bit_block top = start; bitstream_next(&top, &block) == BITS_BLOCK;) {
        if (block.bits.kind == BLOCK_STRINGS && bitstream_next(&block, &inner) == BITS_RECORD) {
            module.strings = module.stream.blob;
            tables++;
        }
    }
    NEED(!cutter->scratch.failed);
    /* Wrapped, very old, or several modules in a row. */
    if (tables != 1 || !span_starts_with(bytes, BITCODE_MAGIC))
        return cut_opaque(cutter, bytes, err);
    return hash_modules(&module, start, err);
}
