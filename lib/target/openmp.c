#include "target/openmp.h"

#include <stdio.h>

enum { CUBIN_ABI_OF_CUDA_13 = 8, CODE_OBJECT_FOR_ALL = 5 };

bool libomptarget_takes_last(unsigned llvm)
{
    return llvm <= 20;
}

bool fits_by_numbers(const struct target *gpu, const struct target *cubin)
{
    return gpu->vendor == VENDOR_NVIDIA && cubin->vendor == VENDOR_NVIDIA &&
           cubin->sm / 10 == gpu->sm / 10 && cubin->sm <= gpu->sm;
}

static bool reads_code_object(unsigned llvm, unsigned version)
{
    return version >= (llvm >= 21 ? 5 : 4) && (llvm >= 20 || version <= CODE_OBJECT_FOR_ALL);
}

struct refusal libomptarget_refusal(unsigned llvm, offkit_kind kind, const struct target *image,
                                    unsigned version)
{
    struct refusal refusal = {""};
    if (kind == OFFKIT_KIND_CUBIN && llvm <= 20 && version >= CUBIN_ABI_OF_CUDA_13)
        return REFUSE(
            "libomptarget %u does not load cubins of ELF ABI %u; use LLVM 22, or CUDA 12 and a GPU before sm_100",
            llvm, version);
    if (kind == OFFKIT_KIND_AMDGPU && !reads_code_object(llvm, version))
        return REFUSE(
            "libomptarget %u does not load code object version %u; compile with -mcode-object-version=%d",
            llvm, version, CODE_OBJECT_FOR_ALL);
    if (kind == OFFKIT_KIND_SPIRV && image->vendor == VENDOR_AMD)
        return REFUSE("libomptarget does not load AMD's SPIR-V; compile for a processor");
    if (kind == OFFKIT_KIND_SPIRV && llvm < 23)
        return REFUSE("libomptarget %u does not load bare SPIR-V; use LLVM 23", llvm);
    return refusal;
}
