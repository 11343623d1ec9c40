/* LLVM bitcode is "BC\xc0\xde" and then a stream of bits, low bit first, sometimes behind a wrapper
 * {u32 0x0b17c0de, u32 version, u32 offset, u32 size, u32 CPU}.
 *
 * The stream is a tree of blocks. Each item begins with a code whose width its block sets: 0 ends
 * the block, 1 opens another and gives its length, 3 is a record of variable-width numbers, and
 * the others define and use abbreviations. LLVM writes a module's attributes and triple before its
 * first abbreviation, so this reader stops there, and costs far less than loading LLVM. */
#include "image/reader.h"

#include "support/text.h"
#include "target/target.h"

enum { WRAPPER_MAGIC = 0x0b17c0de };
enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD };
enum { BLOCK_MODULE = 8, BLOCK_ATTRIBUTES = 10, BLOCK_STRINGS = 23 };
enum { RECORD_TRIPLE = 2 };

struct block {
    span bytes;
    uint64_t bit;
    unsigned code_width;
    bool damaged; /* sticks; every read then gives zero */
};

/* What the functions of a module say they were compiled for. */
struct cpu {
    struct target target;
    bool mixed;
};

static bool is_stream(span bytes)
{
    return span_starts_with(bytes, SPAN_LITERAL("BC\xc0\xde"));
}

bool is_bitcode(span bytes)
{
    return is_stream(bytes) || load_le32(bytes, 0) == WRAPPER_MAGIC;
}

static uint64_t read_fixed(struct block *block, unsigned width)
{
    uint64_t value = 0;
    block->damaged |= block->bit + width > 8 * (uint64_t)block->bytes.size;
    for (unsigned i = 0; i < width && !block->damaged; i++, block->bit++)
        value |= (uint64_t)(load_u8(block->bytes, block->bit / 8) >> block->bit % 8 & 1) << i;
    return value;
}

/* Chunks of `width` bits, each with a top bit that says another follows. */
static uint64_t read_variable(struct block *block, unsigned width)
{
    uint64_t value = 0, more = 1U << (width - 1);
    for (unsigned shift = 0; shift < 64; shift += width - 1) {
        uint64_t chunk = read_fixed(block, width);
        value |= (chunk & ~more) << shift;
        if (!(chunk & more))
            return value;
    }
    block->damaged = true;
    return 0;
}

/* Steps over the block that ENTER_BLOCK announced, and returns its ID. */
static uint64_t read_block(struct block *outer, struct block *inner)
{
    uint64_t id = read_variable(outer, 8), code_width = read_variable(outer, 4);
    outer->bit = align_up(outer->bit, 32);
    uint64_t size = 4 * read_fixed(outer, 32);
    *inner = (struct block){.code_width = (unsigned)code_width};
    outer->damaged |= !span_slice(outer->bytes, outer->bit / 8, size, &inner->bytes) ||
                      code_width < 2 || code_width > 32;
    outer->bit += 8 * size;
    return outer->damaged ? 0 : id;
}

/* Reads a plain record as text, a byte for each operand, and returns its code. */
static uint64_t read_record(struct block *block, struct buffer *text)
{
    uint64_t code = read_variable(block, 6);
    text->size = 0;
    for (uint64_t count = read_variable(block, 6); count && !block->damaged; count--) {
        uint64_t operand = read_variable(block, 6);
        buffer_fill(text, (uint8_t)MIN_OF(operand, 0xff), 1);
    }
    return code;
}

/* In a group of attributes, one with a string value is 4, the key, 0, the value, 0. */
static const char *attribute_value(const struct buffer *group, span tagged_key)
{
    span text = span_of(group->data, group->size);
    return span_string(text, span_find(text, tagged_key) + tagged_key.size);
}

static void note_setting(const char *features, const char *on, const char *off,
                         enum setting *setting)
{
    if (features && strstr(features, on))
        *setting = SETTING_ON;
    else if (features && strstr(features, off))
        *setting = SETTING_OFF;
}

static void note_cpu(struct cpu *cpu, const struct buffer *group)
{
    const char *name = attribute_value(group, SPAN_LITERAL("\4target-cpu\0"));
    const char *features = attribute_value(group, SPAN_LITERAL("\4target-features\0"));
    struct target target;
    if (!target_parse(name, &target))
        return;
    note_setting(features, "+xnack", "-xnack", &target.xnack);
    note_setting(features, "+sramecc", "-sramecc", &target.sramecc);
    cpu->mixed |= cpu->target.vendor != VENDOR_NONE &&
                  !same_text(target_name(&cpu->target).name, target_name(&target).name);
    cpu->target = target;
}

static offkit_status read_module(struct block *module, struct identity *identity, struct cpu *cpu,
                                 offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    while (!identity->triple[0]) {
        struct block inner;
        uint64_t code = read_fixed(module, module->code_width);
        if (code != PLAIN_RECORD && code != ENTER_BLOCK)
            break;
        if (code == PLAIN_RECORD && read_record(module, &text) == RECORD_TRIPLE)
            SET_TEXT(identity->triple, buffer_string(&text));
        if (code == ENTER_BLOCK && read_block(module, &inner) == BLOCK_ATTRIBUTES) {
            while (read_fixed(&inner, inner.code_width) == PLAIN_RECORD) {
                read_record(&inner, &text);
                note_cpu(cpu, &text);
            }
            module->damaged |= inner.damaged;
        }
    }
    NEED(!text.failed);
    return module->damaged ? malformed(err, "the bitcode module is corrupt") : OFFKIT_OK;
}

static offkit_runtime runtime_of(const char *triple)
{
    if (starts_with(triple, "nvptx"))
        return OFFKIT_RUNTIME_CUDA;
    if (strstr(triple, "-amdhsa"))
        return OFFKIT_RUNTIME_HIP;
    return starts_with(triple, "spir") ? OFFKIT_RUNTIME_SYCL : OFFKIT_RUNTIME_OPENMP;
}

offkit_status bitcode_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct block top = {bytes, 32, 2}, module = {0}, strings = {0};
    if (!is_stream(bytes) &&
        (!span_slice(bytes, load_le32(bytes, 8), load_le32(bytes, 12), &top.bytes) ||
         !is_stream(top.bytes)))
        return malformed(err, "the bitcode wrapper does not point at bitcode");
    /* Like LLVM, ignore a few stray bytes at the end. */
    while (top.bit / 8 + 8 < top.bytes.size && read_fixed(&top, top.code_width) == ENTER_BLOCK) {
        struct block block;
        uint64_t id = read_block(&top, &block);
        if (id == BLOCK_MODULE && !module.bytes.size)
            module = block;
        if (id == BLOCK_STRINGS)
            strings = block;
    }
    if (top.damaged || !module.bytes.size)
        return malformed(err, "truncated: the bitcode is incomplete");

    struct cpu cpu = {0};
    TRY(read_module(&module, identity, &cpu, err));
    offkit_runtime runtime = runtime_of(identity->triple);
    if (runtime == OFFKIT_RUNTIME_HIP && starts_with(identity->triple, "spirv"))
        SET_TEXT(identity->arch, AMD_SPIRV);
    else if (runtime != OFFKIT_RUNTIME_OPENMP && !cpu.mixed)
        SET_TEXT(identity->arch, target_name(&cpu.target).name);
    if (span_find(strings.bytes, SPAN_LITERAL(REGION_PREFIX)) == strings.bytes.size)
        identity->runtime = runtime;
    return OFFKIT_OK;
}
