/* SPIR-V is a stream of 32-bit words in either byte order: a header of five (magic, version,
 * generator, bound, 0), then instructions. An instruction's first word holds its length in words
 * above its opcode. The memory model and the entry points come before any type or function. */
#include "image/reader.h"

#include "support/text.h"
#include "target/target.h"

enum { MAGIC = 0x07230203, HEADER_SIZE = 20 };
enum { OP_MEMORY_MODEL = 14, OP_ENTRY_POINT = 15, OP_FUNCTION = 54 };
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

/* Copies up to `capacity` - 1 characters of an entry point's name, which fills words from their
 * low byte up, into zeroed memory. */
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

offkit_status spirv_list(span bytes, struct listing *listing, offkit_error *err)
{
    struct module module;
    TRY(open_module(bytes, &module, err));
    while (module.instruction.size) {
        if (module.opcode == OP_ENTRY_POINT) {
            char *name = NEW(listing->arena, char, module.instruction.size);
            NEED(add_symbol(listing, name, OFFKIT_SYMBOL_KERNEL));
            copy_name(&module, name, module.instruction.size);
        }
        TRY(advance(&module, err));
    }
    return OFFKIT_OK;
}
