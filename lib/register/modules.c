/* Grouping images into modules.
 *
 * A runtime loads one image of a module, so a module must hold the same source built for
 * different targets, and never two translation units. Nothing records which is which, so it is
 * told from the names that images share. */
#include "register/plan.h"

#include "image/demangle.h"
#include "support/text.h"

/* A name that is in more modules than this, such as a template's, is not followed further. */
enum { MOST_CANDIDATES = 64 };

/* Variables that belong to a compiler or a device runtime, not to the program. */
static bool is_reserved(const char *name)
{
    static const char *const prefixes[] = {"__omp_rtl_", "__llvm_", "__unnamed_", "__const.",
                                           "__const_$",  "__nv_",   "__cudart_",  "__oclc_",
                                           "__hip_",     "_ZTV",    "_ZTI",       "_ZTS",
                                           "_ZGV",       "llvm.",   "."};
    static const char *const suffixes[] = {"_kernel_environment", "_dynamic_environment",
                                           "_exec_mode"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return !starts_with(name, NVCC_STATIC_PREFIX);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (starts_with(name, REGION_PREFIX) && ends_with(name, suffixes[i]))
            return true;
    return false;
}

/* From LLVM 23 the host has entries for these, through which it reads the device's profile. */
static bool is_profile_data(const char *name)
{
    return starts_with(name, "__llvm_profile_sections_") || starts_with(name, "__llvm_prf_nm_") ||
           starts_with(name, "__llvm_prf_unifcnt_");
}

static bool is_registrable(const struct plan *plan, const struct source *source,
                           const offkit_symbol *symbol)
{
    if (symbol->kind != OFFKIT_SYMBOL_VARIABLE)
        return symbol->kind == OFFKIT_SYMBOL_KERNEL;
    if (symbol->space == OFFKIT_SPACE_SHARED || !symbol->size)
        return false;
    if (plan->options.entries == OFFKIT_ENTRIES_HOST)
        return !is_reserved(symbol->name) || is_profile_data(symbol->name);
    /* HIP wants a managed variable's first value from us, and SPIR-V does not hold it as bytes. */
    bool lacks_value =
        symbol->space == OFFKIT_SPACE_MANAGED && source_image(source)->kind == OFFKIT_KIND_SPIRV;
    return !is_reserved(symbol->name) && !lacks_value;
}

/* A cubin does not mark a template's instances as weak. Only their names have a result type. */
static bool may_repeat(const offkit_symbol *symbol)
{
    struct demangled room;
    const char *demangled =
        symbol->weak || !strchr(symbol->name, 'I') ? NULL : demangle(symbol->name, &room);
    return (symbol->weak && !starts_with(symbol->name, REGION_PREFIX)) ||
           (demangled && without_result(demangled) != demangled);
}

/* HIP lays SPIR-V's types out anew, with the GPU's own sizes of pointers. */
static bool gives_final_sizes(const struct source *source)
{
    return source_image(source)->kind != OFFKIT_KIND_SPIRV;
}

static offkit_status check_agreement(const struct plan *plan, const struct member_symbol *known,
                                     const struct source *source, const offkit_symbol *symbol,
                                     offkit_error *err)
{
    const offkit_symbol *other = known->symbol;
    bool same_kind = other->kind == symbol->kind && (other->space == OFFKIT_SPACE_MANAGED) ==
                                                        (symbol->space == OFFKIT_SPACE_MANAGED);
    bool any_size = symbol->kind == OFFKIT_SYMBOL_KERNEL || !known->has_final_size ||
                    !gives_final_sizes(source) ||
                    (plan->options.one_module && plan->options.entries == OFFKIT_ENTRIES_HOST);
    if (same_kind && (any_size || other->size == symbol->size))
        return OFFKIT_OK;
    struct place here = image_place(source_image(source)),
                 there = image_place(source_image(known->definers.items[0]));
    if (!same_kind)
        return invalid(
            err,
            "'%s' is not the same kind of symbol in %s as in %s; build them from one source, or wrap them separately",
            symbol->name, there.text, here.text);
    return invalid(err,
                   "the size of variable '%s' is %" PRIu64 " in %s but %" PRIu64
                   " in %s; build them from one source, or wrap them separately",
                   symbol->name, other->size, there.text, symbol->size, here.text);
}

/* Whether only one translation unit can have the symbol. */
static bool is_telling(const struct member_symbol *known)
{
    return !known->may_repeat &&
           (known->symbol->kind == OFFKIT_SYMBOL_KERNEL || !known->symbol->local);
}

static offkit_status add_source(struct plan *plan, struct module *module,
                                const struct source *source, offkit_error *err)
{
    struct arena *arena = plan->arena;
    NEED(PUSH(arena, &module->sources, source));
    FOR_EACH (item, source->symbols) {
        if (!is_registrable(plan, source, *item))
            continue;
        size_t *index = map_at(arena, &module->symbol_index, span_of_string((*item)->name));
        NEED(index);
        if (*index == MAP_MISSING) {
            struct member_symbol *added = NEW(arena, struct member_symbol, 1);
            *index = module->symbols.count;
            NEED(added && PUSH(arena, &module->symbols, added));
            *added = (struct member_symbol){*item, .may_repeat = may_repeat(*item)};
            module->telling_count += is_telling(added);
        }
        struct member_symbol *known = module->symbols.items[*index];
        TRY(check_agreement(plan, known, source, *item, err));
        NEED(PUSH(arena, &known->definers, source));
        if (!known->has_final_size && gives_final_sizes(source)) {
            known->symbol = *item;
            known->has_final_size = true;
        }
    }
    return OFFKIT_OK;
}

/* Whether a runtime could not tell which of the two to load. */
static bool clash(const struct source *a, const struct source *b)
{
    if (source_image(a)->kind != source_image(b)->kind)
        return false;
    if (a->target.vendor == VENDOR_AMD)
        return target_overlaps(&a->target, &b->target);
    if (a->target.vendor == VENDOR_NVIDIA)
        return a->target.sm == b->target.sm && a->target.suffix == b->target.suffix;
    return !triple_contradicts(source_image(a)->triple, source_image(b)->triple);
}

bool same_targets(source_list a, source_list b)
{
    size_t matched = 0;
    FOR_EACH (first, a) {
        FOR_EACH (second, b)
            matched += clash(*first, *second);
    }
    return matched == a.count && matched == b.count;
}

/* Any two translation units may share a template or the name of a static variable. That counts
 * only if one of them has nothing else to be known by. */
static bool seem_related(const struct module *a, const struct module *b)
{
    bool any_will_do = !a->telling_count || !b->telling_count;
    FOR_EACH (item, b->symbols) {
        if ((is_telling(*item) || (any_will_do && (*item)->may_repeat)) &&
            map_get(&a->symbol_index, span_of_string((*item)->symbol->name)) != MAP_MISSING)
            return true;
    }
    return false;
}

static bool can_merge(const struct module *a, const struct module *b)
{
    if (a->runtime != b->runtime)
        return false;
    FOR_EACH (first, a->sources) {
        FOR_EACH (second, b->sources) {
            if (clash(*first, *second))
                return false;
        }
    }
    return true;
}

struct holder {
    size_t module, earlier;
};

/* For each name, the modules that have it, newest first. */
struct holders {
    struct map newest;
    VEC(struct holder) links;
    size_t *shared; /* for each module, how many names it shares with the one being placed */
    VEC(size_t) candidates;
};

static offkit_status record_names(struct arena *arena, struct holders *holders,
                                  const struct module *module, size_t first_symbol, size_t index,
                                  offkit_error *err)
{
    for (size_t i = first_symbol; i < module->symbols.count; i++) {
        size_t *newest =
            map_at(arena, &holders->newest, span_of_string(module->symbols.items[i]->symbol->name));
        NEED(newest && PUSH(arena, &holders->links, (struct holder){index, *newest}));
        *newest = holders->links.count - 1;
    }
    return OFFKIT_OK;
}

static offkit_status count_shared(struct arena *arena, struct holders *holders,
                                  const struct module *module, offkit_error *err)
{
    FOR_EACH (candidate, holders->candidates)
        holders->shared[*candidate] = 0;
    holders->candidates.count = 0;
    FOR_EACH (symbol, module->symbols) {
        size_t link = map_get(&holders->newest, span_of_string((*symbol)->symbol->name));
        for (int i = 0; link < holders->links.count && i < MOST_CANDIDATES;
             i++, link = holders->links.items[link].earlier) {
            size_t holder = holders->links.items[link].module;
            NEED(holders->shared[holder]++ || PUSH(arena, &holders->candidates, holder));
        }
    }
    return OFFKIT_OK;
}

/* The earlier module that shares the most names with this one and can take it, or MAP_MISSING. */
static size_t best_partner(const struct plan *plan, const struct holders *holders,
                           const struct module *module, bool must_be_equal)
{
    size_t best = MAP_MISSING;
    FOR_EACH (candidate, holders->candidates) {
        const struct module *other = plan->modules.items[*candidate];
        size_t shared = holders->shared[*candidate];
        if (must_be_equal && (shared != module->symbols.count || shared != other->symbols.count))
            continue;
        bool is_better = best == MAP_MISSING || shared > holders->shared[best] ||
                         (shared == holders->shared[best] && *candidate < best);
        if (is_better && can_merge(other, module) && (must_be_equal || seem_related(other, module)))
            best = *candidate;
    }
    return best;
}

static offkit_status merge_modules(struct plan *plan, bool must_be_equal, offkit_error *err)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct holders holders = {.shared = NEW(&scratch, size_t, plan->modules.count)};
    size_t kept = 0;
    NEED(holders.shared);
    for (size_t i = 0; i < plan->modules.count; i++) {
        struct module *module = plan->modules.items[i];
        TRY(count_shared(&scratch, &holders, module, err));
        size_t index = best_partner(plan, &holders, module, must_be_equal), first_new = 0;
        if (index == MAP_MISSING) {
            plan->modules.items[index = kept++] = module;
        } else {
            first_new = plan->modules.items[index]->symbols.count;
            FOR_EACH (source, module->sources)
                TRY(add_source(plan, plan->modules.items[index], *source, err));
        }
        if (i + 1 < plan->modules.count)
            TRY(record_names(&scratch, &holders, plan->modules.items[index], first_new, index,
                             err));
    }
    plan->modules.count = kept;
    return OFFKIT_OK;
}

/* Separate translation units may each have a static variable of one name, but not a global one. */
static offkit_status check_globals(const struct plan *plan, offkit_error *err)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct map first_index[OFFKIT_RUNTIME_HIP + 1] = {0};
    VEC(const struct member_symbol *) firsts = {0};
    FOR_EACH (module, plan->modules) {
        FOR_EACH (item, (*module)->symbols) {
            const offkit_symbol *symbol = (*item)->symbol;
            if (symbol->local || symbol->kind != OFFKIT_SYMBOL_VARIABLE)
                continue;
            size_t *index =
                map_at(&scratch, &first_index[(*module)->runtime], span_of_string(symbol->name));
            NEED(index && PUSH(&scratch, &firsts, *item));
            *index = MIN_OF(*index, firsts.count - 1);
            const struct member_symbol *first = firsts.items[*index];
            TRY(check_agreement(plan, first, (*item)->definers.items[0], symbol, err));
            if (first != *item && plan->options.entries == OFFKIT_ENTRIES_HOST &&
                !symbol->read_only)
                return invalid(
                    err,
                    "%s and %s each have their own '%s', but the host has one; link them together with `offkit link`",
                    image_place(source_image(first->definers.items[0])).text,
                    image_place(source_image((*item)->definers.items[0])).text, symbol->name);
        }
    }
    return OFFKIT_OK;
}

static offkit_status new_module(struct plan *plan, offkit_runtime runtime, struct module **module,
                                offkit_error *err)
{
    *module = NEW(plan->arena, struct module, 1);
    NEED(*module && PUSH(plan->arena, &plan->modules, *module));
    (*module)->runtime = runtime;
    return OFFKIT_OK;
}

offkit_status plan_group_modules(struct plan *plan, offkit_error *err)
{
    struct module *newest[OFFKIT_RUNTIME_HIP + 1] = {0};
    FOR_EACH (source, plan->sources) {
        offkit_runtime runtime = source_image(*source)->runtime;
        if (!newest[runtime] || !plan->options.one_module)
            TRY(new_module(plan, runtime, &newest[runtime], err));
        TRY(add_source(plan, newest[runtime], *source, err));
    }
    /* Equal sets of names go first, or a shared template could pair an image with a stranger. */
    TRY(merge_modules(plan, true, err));
    TRY(merge_modules(plan, false, err));
    return check_globals(plan, err);
}

static bool contains(source_list list, const struct source *source)
{
    FOR_EACH (item, list) {
        if (*item == source)
            return true;
    }
    return false;
}

/* An image without the symbol that its own GPU would prefer to one which has it and runs there. */
static const struct source *find_shadowing(const struct module *module,
                                           const struct member_symbol *symbol)
{
    FOR_EACH (lacking, module->sources) {
        if (contains(symbol->definers, *lacking))
            continue;
        FOR_EACH (definer, symbol->definers) {
            if (target_rank(&(*lacking)->target, source_image(*definer)->kind, &(*definer)->target))
                return *lacking;
        }
    }
    return NULL;
}

static const offkit_symbol *find_changing_variable(const struct module *module)
{
    FOR_EACH (item, module->symbols) {
        const offkit_symbol *symbol = (*item)->symbol;
        if (symbol->kind == OFFKIT_SYMBOL_VARIABLE && !symbol->read_only)
            return symbol;
    }
    return NULL;
}

offkit_status module_for_symbol(struct plan *plan, struct map *made, struct module *home,
                                const struct member_symbol *symbol, struct module **module,
                                offkit_error *err)
{
    *module = home;
    /* libomptarget wants an image for every device in use from every descriptor. */
    if (symbol->definers.count == home->sources.count || home->runtime == OFFKIT_RUNTIME_OPENMP ||
        symbol->symbol->kind != OFFKIT_SYMBOL_KERNEL)
        return OFFKIT_OK;
    const struct source *lacking = find_shadowing(home, symbol);
    if (!lacking)
        return OFFKIT_OK;
    const offkit_symbol *variable = find_changing_variable(home);
    if (variable)
        return invalid(
            err,
            "%s would be loaded in place of %s but lacks its kernel '%s', and loading both would make two copies of '%s'; add the kernel, leave that image out, or narrow the kernels with --kernel",
            image_place(source_image(lacking)).text,
            image_place(source_image(symbol->definers.items[0])).text, symbol->symbol->name,
            variable->name);

    span key = span_of((const void *)symbol->definers.items,
                       symbol->definers.count * sizeof(const struct source *));
    size_t *index = map_at(plan->arena, made, key);
    NEED(index);
    if (*index == MAP_MISSING) {
        *index = plan->modules.count;
        TRY(new_module(plan, home->runtime, module, err));
        (*module)->sources = symbol->definers;
    }
    *module = plan->modules.items[*index];
    return OFFKIT_OK;
}
