/* Tells the kinds of image apart, and hands each to its reader. */
#include "image/reader.h"

#include "target/target.h"

#include <stdlib.h>

static const struct reader {
    offkit_runtime runtime;
    identify_function *identify;
    list_function *list;
} readers[] = {
    [OFFKIT_KIND_CUBIN] = {OFFKIT_RUNTIME_CUDA, cubin_identify, cubin_list},
    [OFFKIT_KIND_PTX] = {OFFKIT_RUNTIME_CUDA, ptx_identify, ptx_list},
    [OFFKIT_KIND_LTOIR] = {OFFKIT_RUNTIME_CUDA},
    [OFFKIT_KIND_AMDGPU] = {OFFKIT_RUNTIME_HIP, amdgpu_identify, amdgpu_list},
    [OFFKIT_KIND_ELF] = {OFFKIT_RUNTIME_OPENMP, cpu_identify, cpu_list},
    [OFFKIT_KIND_BITCODE] = {OFFKIT_RUNTIME_OPENMP, bitcode_identify, bitcode_list},
    [OFFKIT_KIND_SPIRV] = {OFFKIT_RUNTIME_SYCL, spirv_identify, spirv_list},
    [OFFKIT_KIND_FATBIN] = {OFFKIT_RUNTIME_CUDA},
    [OFFKIT_KIND_BUNDLE] = {OFFKIT_RUNTIME_HIP},
};

static offkit_kind elf_kind(span bytes)
{
    enum { MACHINE_INTEL_GPU = 205 };
    bool big_endian = load_u8(bytes, EI_DATA) == ELFDATA2MSB;
    switch (load_uint(bytes, offsetof(Elf64_Ehdr, e_machine), 2, big_endian)) {
    case EM_CUDA: return OFFKIT_KIND_CUBIN;
    case EM_AMDGPU: return OFFKIT_KIND_AMDGPU;
    case MACHINE_INTEL_GPU: return OFFKIT_KIND_UNKNOWN;
    default: return OFFKIT_KIND_ELF;
    }
}

offkit_kind image_kind(span bytes)
{
    if (span_starts_with(bytes, ELF_MAGIC))
        return elf_kind(bytes);
    if (load_le32(bytes, 0) == 0x7f4e43ed)
        return OFFKIT_KIND_LTOIR;
    if (load_le32(bytes, 0) == 0xba55ed50)
        return OFFKIT_KIND_FATBIN;
    if (span_starts_with(bytes, SPAN_LITERAL("__CLANG_OFFLOAD_BUNDLE__")) ||
        span_starts_with(bytes, SPAN_LITERAL("CCOB")))
        return OFFKIT_KIND_BUNDLE;
    if (is_bitcode(bytes))
        return OFFKIT_KIND_BITCODE;
    if (is_spirv(bytes))
        return OFFKIT_KIND_SPIRV;
    return is_ptx(bytes) ? OFFKIT_KIND_PTX : OFFKIT_KIND_UNKNOWN;
}

offkit_status image_identify(span bytes, struct identity *identity, offkit_error *err)
{
    offkit_kind kind = image_kind(bytes);
    const struct reader *reader = &readers[kind];
    *identity = (struct identity){.kind = kind, .runtime = reader->runtime};
    return reader->identify ? reader->identify(bytes, identity, err) : OFFKIT_OK;
}

bool image_contradicts_arch(const struct identity *identity, const char *stated)
{
    struct target label, image;
    if (identity->kind != OFFKIT_KIND_AMDGPU || identity->major > 3 ||
        !target_parse(stated, &label) || !target_parse(identity->arch, &image))
        return arch_contradicts(stated, identity->kind, identity->arch);
    return !target_overlaps(&label, &image);
}

offkit_status image_symbols(struct arena *arena, span bytes, offkit_symbols *symbols,
                            offkit_error *err)
{
    list_function *list = readers[image_kind(bytes)].list;
    struct listing listing = {arena, .known = list != NULL};
    *symbols = (offkit_symbols){0};
    if (list)
        TRY(list(bytes, &listing, err));
    *symbols = (offkit_symbols){(const offkit_symbol *const *)listing.symbols.items,
                                listing.symbols.count, listing.known};
    return OFFKIT_OK;
}

struct owned_symbols {
    offkit_symbols symbols;
    struct arena arena;
};

offkit_status offkit_symbols_read(offkit_bytes image, offkit_symbols **symbols, offkit_error *err)
{
    struct owned_symbols *owned = calloc(1, sizeof *owned);
    *symbols = NULL;
    NEED(owned);
    offkit_status status = image_symbols(&owned->arena, image, &owned->symbols, err);
    if (status)
        offkit_symbols_free(&owned->symbols);
    else
        *symbols = &owned->symbols;
    return status;
}

void offkit_symbols_free(offkit_symbols *symbols)
{
    if (symbols)
        arena_free(&((struct owned_symbols *)symbols)->arena);
    free(symbols);
}

const char *offkit_space_name(offkit_space space)
{
    static const char *const names[] = {"global", "constant", "managed", "shared"};
    return (size_t)space < COUNT_OF(names) ? names[space] : NULL;
}
