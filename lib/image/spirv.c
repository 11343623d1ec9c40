/* SPIR-V is a stream of 32-bit words in either byte order: a header of five (magic, version,
 * generator, bound, 0), then instructions. An instruction's first word holds its length in words
 * above its opcode. Before the first function come the memory model, the entry points, decorations
 * such as a variable's exported name, and then types, constants and variables, each after what it
 * is made of. A variable's size is not recorded: it follows from its type, laid out as in C. */
#include "image/reader.h"

#include "base/map.h"
#include "support/text.h"
#include "target/target.h"

enum { MAGIC = 0x07230203, HEADER_SIZE = 20 };
enum {
    OP_MEMORY_MODEL = 14,
    OP_ENTRY_POINT = 15,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT = 43,
    OP_FUNCTION = 54,
    OP_VARIABLE = 59,
    OP_DECORATE = 71,
};
enum { PACKED = 10, CONSTANT = 22, LINKAGE = 41, ALIGNMENT = 44 };
enum { LINKAGE_IMPORT = 1, LINKAGE_ONCE = 2 };
enum { STORAGE_CONSTANT = 0, STORAGE_GLOBAL = 5 };
enum { ADDRESSING_32 = 1, ADDRESSING_64 = 2 };
/* LLVM marks SPIR-V for AMD GPUs with this generator version. */
enum { AMD_FLAVOUR = 0xffff };

struct module {
    span bytes;
    bool big_endian;
    uint64_t next;
    span instruction; /* the current one; empty after the last that matters */
    uint16_t opcode;
};

static uint32_t word(const struct module *module, span bytes, uint64_t index)
{
    return (uint32_t)load_uint(bytes, 4 * index, 4, module->big_endian);
}

bool is_spirv(span bytes)
{
    return load_le32(bytes, 0) == MAGIC || load_uint(bytes, 0, 4, true) == MAGIC;
}

static offkit_status advance(struct module *module, offkit_error *err)
{
    uint32_t first = word(module, module->bytes, module->next / 4);
    module->opcode = (uint16_t)first;
    module->instruction = (span){0};
    if (module->next == module->bytes.size || module->opcode == OP_FUNCTION)
        return OFFKIT_OK;
    uint32_t size = 4 * (first >> 16);
    if (!size || !span_slice(module->bytes, module->next, size, &module->instruction))
        return malformed(err, "the SPIR-V instruction at offset %" PRIu64 " is cut short",
                         module->next);
    module->next += size;
    return OFFKIT_OK;
}

static offkit_status open_module(span bytes, struct module *module, offkit_error *err)
{
    *module = (struct module){bytes, load_le32(bytes, 0) != MAGIC, HEADER_SIZE};
    if (bytes.size < HEADER_SIZE)
        return malformed(err, "truncated: the SPIR-V header is incomplete");
    return advance(module, err);
}

/* Copies up to `capacity` - 1 characters of an entry point's or a linkage's name, which fills words
 * from their low byte up, into zeroed memory. */
static void copy_name(const struct module *module, char *name, size_t capacity)
{
    for (size_t i = 0; i + 1 < capacity; i++)
        name[i] = (char)(word(module, module->instruction, 3 + i / 4) >> 8 * (i % 4));
}

offkit_status spirv_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct module module;
    uint32_t addressing = 0;
    bool regions = false;
    TRY(open_module(bytes, &module, err));
    while (module.instruction.size) {
        char name[sizeof REGION_PREFIX] = "";
        if (module.opcode == OP_MEMORY_MODEL)
            addressing = word(&module, module.instruction, 1);
        if (module.opcode == OP_ENTRY_POINT)
            copy_name(&module, name, sizeof name);
        regions |= same_text(name, REGION_PREFIX);
        TRY(advance(&module, err));
    }
    if ((word(&module, bytes, 2) & 0xffff) == AMD_FLAVOUR) {
        SET_TEXT(identity->triple, "spirv64-amd-amdhsa");
        SET_TEXT(identity->arch, AMD_SPIRV);
        identity->runtime = OFFKIT_RUNTIME_HIP;
    } else {
        SET_TEXT(identity->triple, addressing == ADDRESSING_64   ? "spirv64-unknown-unknown"
                                   : addressing == ADDRESSING_32 ? "spirv32-unknown-unknown"
                                                                 : "spirv-unknown-unknown");
    }
    if (regions)
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    identity->linked = true;
    identity->major = word(&module, bytes, 1) >> 16 & 0xff;
    identity->minor = word(&module, bytes, 1) >> 8 & 0xff;
    return OFFKIT_OK;
}

struct layout {
    uint64_t size; /* 0 for an opaque type, saturated for an absurd one */
    uint32_t alignment;
};

/* What has been said of an ID. */
struct facts {
    struct layout layout, pointee;
    uint64_t value;
    const char *name; /* if it is exported */
    bool is_weak, is_packed, is_constant;
};

struct lister {
    struct module module;
    struct listing *listing;
    struct arena scratch;
    struct map ids, names;
    VEC(struct facts) facts;
    uint32_t pointer_size;
};

static void lister_free(struct lister *lister)
{
    arena_free(&lister->scratch);
}

static uint32_t operand(const struct lister *lister, uint64_t index)
{
    return word(&lister->module, lister->module.instruction, index);
}

static span id_at(const struct lister *lister, uint64_t index)
{
    return span_first(span_from(lister->module.instruction, 4 * index), 4);
}

static struct facts facts_of(const struct lister *lister, uint64_t index)
{
    size_t place = map_get(&lister->ids, id_at(lister, index));
    return place < lister->facts.count ? lister->facts.items[place] : (struct facts){0};
}

static offkit_status record(struct lister *lister, uint64_t index, struct facts facts,
                            offkit_error *err)
{
    size_t *place = map_at(&lister->scratch, &lister->ids, id_at(lister, index));
    NEED(place && (*place != MAP_MISSING || PUSH(&lister->scratch, &lister->facts, facts)));
    *place = MIN_OF(*place, lister->facts.count - 1);
    lister->facts.items[*place] = facts;
    return OFFKIT_OK;
}

static const char *read_name(const struct lister *lister)
{
    size_t capacity = lister->module.instruction.size;
    char *name = NEW(lister->listing->arena, char, capacity);
    if (name)
        copy_name(&lister->module, name, capacity);
    return name;
}

static offkit_status read_decoration(struct lister *lister, offkit_error *err)
{
    uint32_t decoration = operand(lister, 2);
    uint32_t last = operand(lister, lister->module.instruction.size / 4 - 1);
    struct facts facts = facts_of(lister, 1);
    if (decoration == LINKAGE && last != LINKAGE_IMPORT) {
        NEED((facts.name = read_name(lister)) &&
             map_put(&lister->scratch, &lister->names, span_of_string(facts.name), 0));
        facts.is_weak = last == LINKAGE_ONCE;
    } else if (decoration == ALIGNMENT) {
        facts.layout.alignment = last;
    } else if (decoration == PACKED) {
        facts.is_packed = true;
    } else if (decoration == CONSTANT) {
        facts.is_constant = true;
    } else {
        return OFFKIT_OK;
    }
    return record(lister, 1, facts, err);
}

#define LARGEST_TYPE (1ULL << 46)

static struct layout repeated(struct layout element, uint64_t count)
{
    bool is_absurd = element.size && count > LARGEST_TYPE / element.size;
    return (struct layout){is_absurd ? LARGEST_TYPE : element.size * count, element.alignment};
}

/* An array cannot be empty in SPIR-V, so LLVM gives such a one the greatest length. */
static uint64_t array_length(uint64_t stated)
{
    return stated == UINT64_MAX || stated == UINT32_MAX ? 0 : stated;
}

/* A number or a vector takes a power of two of bytes, and is aligned to that. */
static struct layout natural(uint64_t size)
{
    uint32_t power = 1;
    while (power < MIN_OF(size, GIB))
        power *= 2;
    return (struct layout){power, power};
}

static struct layout struct_layout(const struct lister *lister, bool is_packed)
{
    struct layout whole = {0, 1};
    for (size_t i = 2; i < lister->module.instruction.size / 4; i++) {
        struct layout member = facts_of(lister, i).layout;
        uint32_t alignment = is_packed ? 1 : MAX_OF(member.alignment, 1U);
        whole.size = MIN_OF(align_up(whole.size, alignment) + member.size, LARGEST_TYPE);
        whole.alignment = MAX_OF(whole.alignment, alignment);
    }
    whole.size = align_up(whole.size, whole.alignment);
    return whole;
}

static offkit_status read_type(struct lister *lister, offkit_error *err)
{
    struct facts type = facts_of(lister, 1);
    switch (lister->module.opcode) {
    case OP_TYPE_BOOL: type.layout = natural(1); break;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT: type.layout = natural((operand(lister, 2) + 7ULL) / 8); break;
    case OP_TYPE_VECTOR:
        type.layout = natural(repeated(facts_of(lister, 2).layout, operand(lister, 3)).size);
        break;
    case OP_TYPE_ARRAY:
        type.layout = repeated(facts_of(lister, 2).layout, array_length(facts_of(lister, 3).value));
        break;
    case OP_TYPE_STRUCT: type.layout = struct_layout(lister, type.is_packed); break;
    case OP_TYPE_POINTER:
    case OP_TYPE_FORWARD_POINTER:
        type.layout = natural(lister->pointer_size);
        type.pointee = facts_of(lister, 3).layout;
        break;
    default: return OFFKIT_OK;
    }
    return record(lister, 1, type, err);
}

/* As in a code object, a managed variable `m` is a pointer `m` and a value `m.managed`. */
static offkit_status list_variable(struct lister *lister, offkit_error *err)
{
    struct facts variable = facts_of(lister, 2);
    struct layout layout = facts_of(lister, 1).pointee;
    uint32_t storage = operand(lister, 3);
    if (!variable.name || starts_with(variable.name, UNIT_ID_PREFIX) ||
        (storage != STORAGE_GLOBAL && storage != STORAGE_CONSTANT))
        return OFFKIT_OK;
    /* Or a repeated instruction could list one long name again and again. */
    TRY(record(lister, 2, (struct facts){0}, err));
    const char *value = arena_printf(&lister->scratch, "%s" MANAGED_SUFFIX, variable.name);
    NEED(value);
    if (map_get(&lister->names, span_of_string(value)) != MAP_MISSING)
        return OFFKIT_OK;
    bool is_managed = ends_with(variable.name, MANAGED_SUFFIX);
    span name = span_of_string(variable.name);
    name.size -= is_managed ? strlen(MANAGED_SUFFIX) : 0;
    offkit_symbol *symbol = add_symbol(lister->listing, arena_string(lister->listing->arena, name),
                                       OFFKIT_SYMBOL_VARIABLE);
    NEED(symbol);
    symbol->weak = variable.is_weak;
    symbol->size = layout.size < LARGEST_TYPE ? layout.size : 0;
    symbol->alignment = MAX_OF(variable.layout.alignment, layout.alignment);
    symbol->read_only = variable.is_constant || storage == STORAGE_CONSTANT;
    symbol->space = is_managed          ? OFFKIT_SPACE_MANAGED
                    : symbol->read_only ? OFFKIT_SPACE_CONSTANT
                                        : OFFKIT_SPACE_GLOBAL;
    return OFFKIT_OK;
}

static offkit_status list_instruction(struct lister *lister, offkit_error *err)
{
    switch (lister->module.opcode) {
    case OP_MEMORY_MODEL:
        lister->pointer_size = operand(lister, 1) == ADDRESSING_32 ? 4 : 8;
        return OFFKIT_OK;
    case OP_ENTRY_POINT:
        NEED(add_symbol(lister->listing, read_name(lister), OFFKIT_SYMBOL_KERNEL));
        return OFFKIT_OK;
    case OP_DECORATE: return read_decoration(lister, err);
    case OP_CONSTANT:
        return record(
            lister, 2,
            (struct facts){.value = (uint64_t)operand(lister, 4) << 32 | operand(lister, 3)}, err);
    case OP_VARIABLE: return list_variable(lister, err);
    default: return read_type(lister, err);
    }
}

offkit_status spirv_list(span bytes, struct listing *listing, offkit_error *err)
{
    CLEANUP(lister_free) struct lister lister = {.listing = listing};
    TRY(open_module(bytes, &lister.module, err));
    while (lister.module.instruction.size) {
        TRY(list_instruction(&lister, err));
        TRY(advance(&lister.module, err));
    }
    return OFFKIT_OK;
}
