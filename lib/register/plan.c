/* Choosing the entries of each module. */
#include "register/plan.h"

#include "register/runtimes.h"
#include "register/stub.h"
#include "support/text.h"

struct chooser {
    struct plan *plan;
    struct map split_modules;
    struct map host_symbols[OFFKIT_RUNTIME_HIP + 1];
    size_t kernel_count;
};

static offkit_entry_kind natural_kind(offkit_runtime runtime, const offkit_symbol *symbol)
{
    if (symbol->kind == OFFKIT_SYMBOL_KERNEL)
        return OFFKIT_ENTRY_KERNEL;
    if (runtime == OFFKIT_RUNTIME_OPENMP)
        return ends_with(symbol->name, LINK_SUFFIX)       ? OFFKIT_ENTRY_LINK
               : starts_with(symbol->name, REGION_PREFIX) ? OFFKIT_ENTRY_INDIRECT
                                                          : OFFKIT_ENTRY_VARIABLE;
    return symbol->space == OFFKIT_SPACE_MANAGED    ? OFFKIT_ENTRY_MANAGED
           : symbol->space == OFFKIT_SPACE_CONSTANT ? OFFKIT_ENTRY_CONSTANT
                                                    : OFFKIT_ENTRY_VARIABLE;
}

/* An image does not tell a texture from a variable, nor a hand-written pointer from one. */
static bool kind_fits(offkit_runtime runtime, offkit_entry_kind natural, offkit_entry_kind stated)
{
    if (natural == stated || natural == OFFKIT_ENTRY_KERNEL || natural == OFFKIT_ENTRY_MANAGED)
        return natural == stated;
    switch (stated) {
    case OFFKIT_ENTRY_VARIABLE: return true;
    case OFFKIT_ENTRY_CONSTANT: return runtime != OFFKIT_RUNTIME_OPENMP;
    case OFFKIT_ENTRY_SURFACE:
    case OFFKIT_ENTRY_TEXTURE: return runtime == OFFKIT_RUNTIME_HIP;
    case OFFKIT_ENTRY_LINK:
    case OFFKIT_ENTRY_INDIRECT: return runtime == OFFKIT_RUNTIME_OPENMP;
    default: return false;
    }
}

static offkit_status check_binding(struct chooser *chooser, const struct module *module,
                                   const offkit_symbol *symbol, const offkit_binding *binding,
                                   offkit_error *err)
{
    offkit_entry_kind natural = natural_kind(module->runtime, symbol), kind = binding->kind;
    if (kind && !kind_fits(module->runtime, natural, kind))
        return invalid(err, "is a %s in the %s images, and cannot be registered as a %s",
                       offkit_entry_kind_name(natural), offkit_runtime_name(module->runtime),
                       offkit_entry_kind_name(kind) ? offkit_entry_kind_name(kind) : "?");
    uint64_t size = natural == OFFKIT_ENTRY_KERNEL ? 0 : symbol->size;
    if (binding->size && binding->size != size)
        return invalid(err, "has %" PRIu64 " bytes in the images, not %" PRIu64, size,
                       binding->size);
    if ((kind == OFFKIT_ENTRY_LINK || kind == OFFKIT_ENTRY_INDIRECT) && size != 8 && size != 4)
        return invalid(err, "must be a pointer in the images, but has %" PRIu64 " bytes", size);
    if ((kind == OFFKIT_ENTRY_SURFACE || kind == OFFKIT_ENTRY_TEXTURE) !=
        (binding->dimensions != 0))
        return invalid(err, "surfaces and textures, and only those, need \"dimensions\"");
    if (!binding->symbol)
        return OFFKIT_OK;
    if (!is_plain_symbol(binding->symbol))
        return invalid(err, "'%s' is not a symbol's name; for C++, give the mangled one",
                       binding->symbol);
    size_t *use = map_at(chooser->plan->arena, &chooser->host_symbols[module->runtime],
                         span_of_string(binding->symbol));
    NEED(use);
    if (*use != MAP_MISSING)
        return invalid(
            err, "'%s' is bound twice, and a runtime tells entries apart by their host address",
            binding->symbol);
    *use = 0;
    return OFFKIT_OK;
}

static offkit_status add_entry(struct chooser *chooser, struct module *home,
                               const struct member_symbol *subject, const offkit_binding *binding,
                               offkit_error *err)
{
    struct plan *plan = chooser->plan;
    const offkit_symbol *symbol = subject->symbol;
    offkit_entry_kind kind = binding->kind ? binding->kind : natural_kind(home->runtime, symbol);
    struct planned_entry entry = {
        symbol, kind, entry_flags(kind) | (binding->normalized ? STUB_NORMALIZED : 0U),
        kind == OFFKIT_ENTRY_MANAGED ? symbol->alignment : binding->dimensions,
        .host_symbol = binding->symbol};
    if (!binding->symbol && plan->options.entries != OFFKIT_ENTRIES_HOST) {
        NEED(entry.handle = NEW(plan->arena, struct handle, 1));
        *entry.handle = (struct handle){NULL, subject, kind, 1U << home->runtime};
    }
    struct module *module;
    TRY(module_for_symbol(plan, &chooser->split_modules, home, subject, &module, err));
    NEED(PUSH(plan->arena, &module->entries, entry));
    chooser->kernel_count += kind == OFFKIT_ENTRY_KERNEL;
    return OFFKIT_OK;
}

/* Under unified shared memory, which any other object may ask for, libomptarget overwrites each
 * variable with its shadow. That would fault on a constant, and break a pointer. */
static bool survives_overwriting(const struct member_symbol *subject)
{
    return !subject->symbol->read_only &&
           !source_relocates(subject->definers.items[0], subject->symbol->contents);
}

static bool is_wanted(const struct plan *plan, const struct module *module,
                      const struct member_symbol *subject)
{
    const offkit_wrap_options *options = &plan->options;
    if (options->entries == OFFKIT_ENTRIES_HOST)
        return true;
    if (subject->symbol->kind == OFFKIT_SYMBOL_KERNEL)
        return !options->kernel || offkit_name_matches(options->kernel, subject->symbol->name);
    return module->runtime != OFFKIT_RUNTIME_OPENMP ||
           natural_kind(module->runtime, subject->symbol) != OFFKIT_ENTRY_VARIABLE ||
           survives_overwriting(subject);
}

/* Kernels go before variables, as the vendors' compilers register them. */
static offkit_status choose_from_images(struct chooser *chooser, offkit_error *err)
{
    static const offkit_symbol_kind order[] = {OFFKIT_SYMBOL_KERNEL, OFFKIT_SYMBOL_VARIABLE};
    const struct plan *plan = chooser->plan;
    size_t entry_count = 0;
    for (size_t i = 0, count = plan->modules.count; i < count; i++) {
        struct module *module = plan->modules.items[i];
        for (size_t pass = 0; pass < COUNT_OF(order); pass++) {
            FOR_EACH (item, module->symbols) {
                if ((*item)->symbol->kind != order[pass] || !is_wanted(plan, module, *item))
                    continue;
                TRY(add_entry(chooser, module, *item, &(offkit_binding){0}, err));
                entry_count++;
            }
        }
    }
    if (plan->options.kernel && !chooser->kernel_count)
        return invalid(err, "no kernel matches '%s'; `offkit inspect --kernels` lists them",
                       plan->options.kernel);
    if (!entry_count && plan->options.entries == OFFKIT_ENTRIES_IMAGE)
        return invalid(
            err, "%s: defines no kernel or variable to register; they must not be static or hidden",
            image_place(source_image(plan->sources.items[0])).text);
    return OFFKIT_OK;
}

static const struct member_symbol *find_symbol(const struct module *module, const char *name)
{
    size_t index = map_get(&module->symbol_index, span_of_string(name));
    return index == MAP_MISSING ? NULL : module->symbols.items[index];
}

static offkit_status apply_binding(struct chooser *chooser, size_t module_count,
                                   const offkit_binding *binding, offkit_error *err)
{
    const char *name = binding->name,
               *pointer_name = arena_printf(chooser->plan->arena, "%s" LINK_SUFFIX, name);
    unsigned bound = 0;
    NEED(pointer_name);
    for (size_t i = 0; i < module_count; i++) {
        struct module *module = chooser->plan->modules.items[i];
        const struct member_symbol *subject =
            binding->kind == OFFKIT_ENTRY_LINK ? find_symbol(module, pointer_name) : NULL;
        subject = subject ? subject : find_symbol(module, name);
        if (!subject || (binding->runtime && binding->runtime != module->runtime))
            continue;
        if ((bound & 1U << module->runtime) && subject->symbol->weak)
            continue;
        if (bound & 1U << module->runtime)
            return invalid(err,
                           "is defined by more than one translation unit; wrap them separately");
        bound |= 1U << module->runtime;
        TRY(check_binding(chooser, module, subject->symbol, binding, err));
        TRY(add_entry(chooser, module, subject, binding, err));
    }
    return bound
               ? OFFKIT_OK
               : invalid(err,
                         "no image defines it; `offkit inspect --kernels --json` lists the names");
}

static offkit_status choose_from_list(struct chooser *chooser, offkit_error *err)
{
    offkit_wrap_options *options = &chooser->plan->options;
    const char *list = options->bindings_path ? options->bindings_path : "the bindings";
    size_t module_count = chooser->plan->modules.count;
    if (options->bindings_path)
        TRY(bindings_read(chooser->plan->arena, options, err));
    if (!options->binding_count)
        return invalid(err, "%s: there are no entries", list);
    for (size_t i = 0; i < options->binding_count; i++) {
        const offkit_binding *binding = &options->bindings[i];
        if (!binding->name)
            return invalid(err, "%s: entry %zu has no name", list, i);
        TRY_AT(apply_binding(chooser, module_count, binding, err), "%s: entry '%s'", list,
               binding->name);
    }
    return OFFKIT_OK;
}

offkit_status plan_choose_entries(struct plan *plan, offkit_error *err)
{
    struct chooser chooser = {plan};
    return plan->options.entries == OFFKIT_ENTRIES_LIST ? choose_from_list(&chooser, err)
                                                        : choose_from_images(&chooser, err);
}

static offkit_status check_options(const struct plan *plan, offkit_error *err)
{
    const offkit_wrap_options *options = &plan->options;
    uint32_t requirements = options->requirements;
    if (options->kernel && options->entries != OFFKIT_ENTRIES_IMAGE)
        return invalid(
            err, "--kernel narrows the entries that come from the images; add --entries image");
    if (requirements && !(plan->runtimes & 1U << OFFKIT_RUNTIME_OPENMP))
        return invalid(err, "--requires is for OpenMP, and none of the images is");
    if ((requirements & OFFKIT_REQUIRES_NONE) && requirements != OFFKIT_REQUIRES_NONE)
        return invalid(err, "--requires cannot state both none and a clause");
    return OFFKIT_OK;
}

offkit_status plan_make(struct plan *plan, offkit_images images, offkit_error *err)
{
    offkit_wrap_options *options = &plan->options;
    options->llvm = options->llvm ? options->llvm : DEFAULT_LLVM;
    if (options->llvm < OLDEST_LIBOMPTARGET || options->llvm > NEWEST_LLVM)
        return failure(err, OFFKIT_UNSUPPORTED, "offkit registers with LLVM %d to %d, not %u",
                       OLDEST_LIBOMPTARGET, NEWEST_LLVM, options->llvm);
    if (options->entries > OFFKIT_ENTRIES_LIST || !offkit_runtime_name(options->runtime))
        return invalid(err, "unknown runtime or source of entries");
    if (!options->entries && (options->bindings || options->bindings_path))
        options->entries = OFFKIT_ENTRIES_LIST;
    TRY(plan_read_sources(plan, images, err));
    TRY(check_options(plan, err));
    TRY(plan_group_modules(plan, err));
    TRY(plan_choose_entries(plan, err));
    return plan_name_handles(plan, err);
}
