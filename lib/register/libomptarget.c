/* What a release of libomptarget expects of GPU images. */
#include "register/plan.h"

/* The releases that these rules were tried on. */
enum { OLD_RELEASE = 19, NEW_RELEASE = 22 };
enum { CUBIN_ABI_OF_CUDA_13 = 8, CODE_OBJECT_FOR_ALL = 5 };

static bool loads_code_object(unsigned llvm, unsigned version)
{
    unsigned oldest = llvm >= NEW_RELEASE ? 5 : 4;
    return version >= oldest && (llvm > OLD_RELEASE || version <= CODE_OBJECT_FOR_ALL);
}

/* The runtime passes over an image of another version in silence, and regions run on the host. */
static offkit_status check_version(const struct source *source, unsigned llvm, offkit_error *err)
{
    offkit_kind kind = source_image(source)->kind;
    unsigned version = source->abi_version;
    if (kind == OFFKIT_KIND_CUBIN && llvm <= OLD_RELEASE && version >= CUBIN_ABI_OF_CUDA_13)
        return invalid(
            err,
            "libomptarget %u does not load cubins of ELF ABI %u; use LLVM %d, or CUDA 12 and a GPU before sm_100",
            llvm, version, NEW_RELEASE);
    if (kind == OFFKIT_KIND_AMDGPU && !loads_code_object(llvm, version))
        return invalid(
            err,
            "libomptarget %u does not load code object version %u; compile with -mcode-object-version=%d",
            llvm, version, CODE_OBJECT_FOR_ALL);
    return OFFKIT_OK;
}

bool parameters_suit_libomptarget(const offkit_symbol *kernel)
{
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (kernel->parameters[i].offset != i * 8 || kernel->parameters[i].size > 8)
            return false;
    return true;
}

/* Of the images that fit a GPU, release 19 loads the last and 22 the first. Only rivals trade
 * places, since devices are numbered in the order of their vendors' images. */
static void put_best_in_reach(source_list *sources, unsigned llvm)
{
    for (size_t i = 0; i < sources->count; i++) {
        for (size_t j = i + 1; j < sources->count; j++) {
            const struct source *earlier = sources->items[i], *later = sources->items[j];
            if (llvm <= OLD_RELEASE ? target_refines(&earlier->target, &later->target)
                                    : target_refines(&later->target, &earlier->target)) {
                sources->items[i] = later;
                sources->items[j] = earlier;
            }
        }
    }
}

offkit_status plan_suit_libomptarget(struct plan *plan, offkit_error *err)
{
    /* An old compiler's own wrapper takes any image, and its programs may meet a newer runtime. */
    unsigned llvm = plan->options.llvm;
    bool is_checked = llvm > OLD_RELEASE || plan->options.entries != OFFKIT_ENTRIES_HOST;
    FOR_EACH (module, plan->modules) {
        if ((*module)->runtime != OFFKIT_RUNTIME_OPENMP)
            continue;
        FOR_EACH (source, (*module)->sources) {
            if (is_checked)
                TRY_IMAGE(check_version(*source, llvm, err), source_image(*source));
        }
        put_best_in_reach(&(*module)->sources, llvm);
    }
    return OFFKIT_OK;
}
