/* Tells the kinds of image apart, and hands each to its reader. */
#include "image/reader.h"

#include "target/target.h"

static const struct reader {
    offkit_runtime runtime;
    identify_function *identify;
} readers[] = {
    [OFFKIT_KIND_CUBIN] = {OFFKIT_RUNTIME_CUDA, cubin_identify},
    [OFFKIT_KIND_PTX] = {OFFKIT_RUNTIME_CUDA, ptx_identify},
    [OFFKIT_KIND_LTOIR] = {OFFKIT_RUNTIME_CUDA},
    [OFFKIT_KIND_AMDGPU] = {OFFKIT_RUNTIME_HIP, amdgpu_identify},
    [OFFKIT_KIND_ELF] = {OFFKIT_RUNTIME_OPENMP, cpu_identify},
    [OFFKIT_KIND_BITCODE] = {OFFKIT_RUNTIME_OPENMP, bitcode_identify},
    [OFFKIT_KIND_SPIRV] = {OFFKIT_RUNTIME_SYCL, spirv_identify},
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
