/* What a release of libomptarget expects of GPU images. */
#include "register/plan.h"

#include "target/openmp.h"

/* The runtime passes over such an image in silence, and regions run on the host. */
static offkit_status check_is_read(const struct source *source, unsigned llvm, offkit_error *err)
{
    struct refusal refusal = libomptarget_refusal(llvm, source_image(source)->kind, &source->target,
                                                  source->abi_version);
    return *refusal.text ? invalid(err, "%s", refusal.text) : OFFKIT_OK;
}

/* Up to 22 the arguments lie 8 bytes apart, whatever the kernel expects. Older releases also pad
 * the last to 8, and a launch with more bytes than the kernel takes is refused. */
static bool parameters_suit(const offkit_symbol *kernel, enum vendor vendor, unsigned llvm)
{
    bool is_padded = llvm < (vendor == VENDOR_AMD ? 21U : 22U);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const offkit_parameter *parameter = &kernel->parameters[i];
        if (parameter->size > 8 || (llvm < 23 && parameter->offset != i * 8) ||
            (is_padded && i + 1 == kernel->parameter_count && parameter->size < 8))
            return false;
    }
    return true;
}

static void mark_misfits(const struct module *module, const struct source *source, unsigned llvm)
{
    FOR_EACH (symbol, source->symbols) {
        if (parameters_suit(*symbol, source->target.vendor, llvm))
            continue;
        size_t index = map_get(&module->symbol_index, span_of_string((*symbol)->name));
        if (index != MAP_MISSING)
            module->symbols.items[index]->misfits_openmp = true;
    }
}

/* Only rivals trade places, since devices are numbered in the order of their vendors' images. */
static void put_best_in_reach(source_list *sources, unsigned llvm)
{
    for (size_t i = 0; i < sources->count; i++) {
        for (size_t j = i + 1; j < sources->count; j++) {
            const struct source *earlier = sources->items[i], *later = sources->items[j];
            if (libomptarget_takes_last(llvm) ? target_refines(&earlier->target, &later->target)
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
    bool is_checked = llvm > 20 || plan->options.entries != OFFKIT_ENTRIES_HOST;
    FOR_EACH (module, plan->modules) {
        if ((*module)->runtime != OFFKIT_RUNTIME_OPENMP)
            continue;
        FOR_EACH (source, (*module)->sources) {
            if (is_checked)
                TRY_IMAGE(check_is_read(*source, llvm, err), source_image(*source));
            mark_misfits(*module, *source, llvm);
        }
        put_best_in_reach(&(*module)->sources, llvm);
    }
    return OFFKIT_OK;
}
