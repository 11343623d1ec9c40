/* LLVM bitcode is a stream of bits (see bits.h), sometimes behind a wrapper
 * {u32 0x0b17c0de, u32 version, u32 offset, u32 size, u32 CPU}.
 *
 * LLVM writes a module's attributes, triple and section names before its first abbreviation, so
 * this reader stops there, and costs far less than loading LLVM.
 *
 * Two later blocks each hold one blob: the names, and a symbol table of little-endian words that
 * is meant for linkers. Kernels and sizes are not in that table, so listing takes the module. */
#include "image/bits.h"
#include "image/linkage.h"
#include "image/reader.h"
#include "module/llvm.h"
#include "support/text.h"
#include "target/target.h"

enum { WRAPPER_MAGIC = 0x0b17c0de };
enum { RECORD_TRIPLE = 2, RECORD_SECTION_NAME = 5 };

struct top_level {
    bool damaged;
    struct bits module, strings, symbols; /* all zero if absent */
};

/* What the functions of a module say they were compiled for. */
struct cpu {
    struct target target;
    bool mixed;
};

static bool is_stream(span bytes)
{
    return span_starts_with(bytes, BITCODE_MAGIC);
}

bool is_bitcode(span bytes)
{
    return is_stream(bytes) || load_le32(bytes, 0) == WRAPPER_MAGIC;
}

/* Reads a plain record as text, a byte for each operand, and returns its code. */
static uint64_t read_record(struct bits *block, struct buffer *text)
{
    uint64_t code = bits_variable(block, 6);
    text->size = 0;
    for (uint64_t count = bits_variable(block, 6); count && !*block->damaged; count--) {
        uint64_t operand = bits_variable(block, 6);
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

static void read_attributes(struct bits block, struct cpu *cpu, struct buffer *text)
{
    while (block.kind == BLOCK_ATTRIBUTES && bits_code(&block) == PLAIN_RECORD) {
        read_record(&block, text);
        note_cpu(cpu, text);
    }
}

static offkit_status read_module(struct bits *module, struct identity *identity, struct cpu *cpu,
                                 offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    while (!identity->triple[0]) {
        uint64_t code = bits_code(module);
        if (code == ENTER_BLOCK)
            read_attributes(bits_enter(module), cpu, &text);
        else if (code != PLAIN_RECORD)
            break;
        else if (read_record(module, &text) == RECORD_TRIPLE)
            SET_TEXT(identity->triple, buffer_string(&text));
    }
    NEED(!text.failed);
    return *module->damaged ? malformed(err, "the bitcode module is corrupt") : OFFKIT_OK;
}

static offkit_runtime runtime_of(const char *triple)
{
    if (starts_with(triple, "nvptx"))
        return OFFKIT_RUNTIME_CUDA;
    if (strstr(triple, "-amdhsa"))
        return OFFKIT_RUNTIME_HIP;
    return starts_with(triple, "spir") ? OFFKIT_RUNTIME_SYCL : OFFKIT_RUNTIME_OPENMP;
}

static offkit_status read_top_level(span bytes, struct top_level *found, offkit_error *err)
{
    span stream = bytes;
    *found = (struct top_level){0};
    if (!is_stream(bytes) &&
        (!span_slice(bytes, load_le32(bytes, 8), load_le32(bytes, 12), &stream) ||
         !is_stream(stream)))
        return malformed(err, "the bitcode wrapper does not point at bitcode");
    for (struct bits top = bits_open(stream, &found->damaged); bits_code(&top) == ENTER_BLOCK;) {
        struct bits block = bits_enter(&top);
        if (block.kind == BLOCK_MODULE && !found->module.bytes.size)
            found->module = block;
        if (block.kind == BLOCK_STRINGS)
            found->strings = block;
        if (block.kind == BLOCK_SYMBOLS)
            found->symbols = block;
    }
    if (found->damaged || !found->module.bytes.size)
        return malformed(err, "truncated: the bitcode is incomplete");
    return OFFKIT_OK;
}

offkit_status bitcode_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct top_level top;
    TRY(read_top_level(bytes, &top, err));
    struct cpu cpu = {0};
    TRY(read_module(&top.module, identity, &cpu, err));
    if (cpu.target.vendor == VENDOR_NONE)
        triple_processor(identity->triple, &cpu.target);
    offkit_runtime runtime = runtime_of(identity->triple);
    if (runtime == OFFKIT_RUNTIME_HIP && starts_with(identity->triple, "spirv"))
        SET_TEXT(identity->arch, AMD_SPIRV);
    else if (runtime != OFFKIT_RUNTIME_OPENMP && !cpu.mixed)
        SET_TEXT(identity->arch, target_name(&cpu.target).name);
    if (span_find(top.strings.bytes, SPAN_LITERAL(REGION_PREFIX)) == top.strings.bytes.size)
        identity->runtime = runtime;
    return OFFKIT_OK;
}

bool bitcode_has_section(span bytes, bool (*matches)(const char *name))
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct top_level top;
    if (read_top_level(bytes, &top, NULL))
        return false;
    for (uint64_t code; (code = bits_code(&top.module)) == ENTER_BLOCK || code == PLAIN_RECORD;) {
        if (code == ENTER_BLOCK)
            bits_enter(&top.module);
        else if (read_record(&top.module, &text) == RECORD_SECTION_NAME &&
                 matches(buffer_string(&text)))
            return true;
    }
    return text.failed;
}

/* The contents of a block that defines the abbreviation {a constant, a blob} and uses it once. */
static span read_blob(struct bits block)
{
    bool damaged = false;
    block.damaged = &damaged; /* the rest of the stream can do without this block */
    if (!block.bytes.size || bits_code(&block) != DEFINE_ABBREVIATION ||
        bits_variable(&block, 5) != 2 || !bits_fixed(&block, 1) || !bits_variable(&block, 8) ||
        bits_fixed(&block, 1) || bits_fixed(&block, 3) != AS_BLOB ||
        bits_code(&block) != FIRST_ABBREVIATED)
        return (span){0};
    return bits_bytes(&block, bits_variable(&block, 6));
}

/* In the table, a string is an offset and a size among the names. */
static bool read_string(span names, span record, uint64_t offset, span *string)
{
    return span_slice(names, load_le32(record, offset), load_le32(record, offset + 4), string);
}

static enum binding binding_of(uint32_t flags)
{
    enum { UNDEFINED = 1 << 3, WEAK = 1 << 4, COMMON = 1 << 5 };
    if (flags & UNDEFINED)
        return flags & WEAK ? BINDING_OPTIONAL : BINDING_NEEDED;
    return flags & COMMON ? BINDING_COMMON : BINDING_DEFINED;
}

offkit_status bitcode_linkage(struct arena *arena, span bytes, linkage_list *symbols,
                              offkit_error *err)
{
    enum { KNOWN_VERSION = 3, SYMBOLS_AT = 28, SYMBOL_SIZE = 24, FLAGS_AT = 20 };
    enum { GLOBAL = 1 << 10, FORMAT_SPECIFIC = 1 << 11 };
    struct top_level top;
    TRY(read_top_level(bytes, &top, err));
    span header = read_blob(top.symbols), names = read_blob(top.strings), table, name;
    if (load_le32(header, 0) != KNOWN_VERSION)
        return OFFKIT_NO_MATCH;
    uint64_t count = load_le32(header, SYMBOLS_AT + 4), total = 0;
    if (!span_table(header, load_le32(header, SYMBOLS_AT), count, SYMBOL_SIZE, &table))
        return malformed(err, "the bitcode's symbol table is truncated");
    for (uint64_t i = 0; i < count; i++) {
        span record = span_record(table, i, SYMBOL_SIZE);
        uint32_t flags = load_le32(record, FLAGS_AT);
        if (!read_string(names, record, 0, &name) || (total += name.size) > 16 * bytes.size)
            return malformed(err, "the name of symbol %" PRIu64 " is outside the name table", i);
        if ((flags & (GLOBAL | FORMAT_SPECIFIC)) == GLOBAL)
            NEED(PUSH(arena, symbols, (struct linkage){name, binding_of(flags)}));
    }
    return OFFKIT_OK;
}

unsigned bitcode_release(span bytes)
{
    enum { PRODUCER_AT = 4 };
    struct top_level top;
    span producer;
    if (read_top_level(bytes, &top, NULL) ||
        !read_string(read_blob(top.strings), read_blob(top.symbols), PRODUCER_AT, &producer))
        return 0;
    unsigned release = 0;
    for (unsigned i = 0, digit; i < 3 && (digit = load_u8(producer, i) - (unsigned)'0') < 10; i++)
        release = 10 * release + digit;
    return release;
}

static offkit_status add_listed(struct listing *listing, span *reply, bool for_cuda,
                                offkit_error *err)
{
    struct llvm_symbol found;
    span record, name, contents;
    if (!span_slice(*reply, 0, sizeof found, &record))
        return malformed(err, "LLVM's reply is truncated");
    memcpy(&found, record.data, sizeof found);
    if (!span_slice(*reply, sizeof found, found.name_size, &name) ||
        !span_slice(*reply, sizeof found + name.size, found.contents_size, &contents))
        return malformed(err, "LLVM's reply is truncated");
    *reply = span_from(*reply, sizeof found + name.size + contents.size);
    const char *text = arena_string(listing->arena, name);
    if (text && for_cuda && found.kind == OFFKIT_SYMBOL_UNDEFINED && cuda_driver_provides(text))
        return OFFKIT_OK;
    offkit_symbol *symbol = add_symbol(listing, text, found.kind);
    NEED(symbol);
    symbol->weak = found.weak;
    symbol->size = found.size;
    symbol->contents = contents;
    symbol->space = found.space;
    symbol->read_only = found.read_only;
    symbol->alignment = found.alignment;
    return OFFKIT_OK;
}

offkit_status bitcode_list(span bytes, struct listing *listing, offkit_error *err)
{
    struct identity identity = {0};
    const struct llvm_module *llvm;
    span reply;
    TRY(bitcode_identify(bytes, &identity, err));
    listing->known = llvm_load(&llvm, NULL) == OFFKIT_OK;
    if (!listing->known)
        return OFFKIT_OK;
    TRY(child_call(listing->arena, "LLVM", llvm->list_symbols, &bytes, &reply, NULL, err));
    while (reply.size)
        TRY(add_listed(listing, &reply, starts_with(identity.triple, "nvptx"), err));
    return OFFKIT_OK;
}
