/* What is linked, and for which targets.
 *
 * Host code launches a kernel by its name, so no device symbol refers to it. The kernels that a
 * program needs are those of the parts that the host's linker will take; to learn which those are,
 * the host's symbols are resolved first. */
#include "link/link.h"

#include "support/text.h"

static offkit_status resolve_host(struct link *link, offkit_error *err)
{
    struct resolver resolver = {&link->arena, link->options.looks_back};
    TRY(add_root(link, SPAN_LITERAL("main"), err));
    FOR_EACH (name, link->options.undefined)
        TRY(add_root(link, span_of_string(*name), err));
    TRY(resolver_add(&resolver, &link->roots, false, err));
    FOR_EACH (item, link->parts) {
        struct part *part = *item;
        if (!part->is_host)
            continue;
        TRY_AT(read_linkage(&link->arena, part->bytes, &part->host.symbols, err), "%s",
               part->host.place);
        TRY(resolver_add(&resolver, &part->host, part->is_lazy, err));
    }
    TRY(resolver_finish(&resolver, err));
    /* Only GCC can tell what its own intermediate code needs. */
    const struct symbol *opaque = resolver_find(&resolver, SPAN_LITERAL("__gnu_lto_slim"));
    FOR_EACH (part, link->parts)
        (*part)->host.taken |= opaque && (*part)->is_host;
    return OFFKIT_OK;
}

offkit_status take_host_parts(struct link *link, offkit_error *err)
{
    bool is_library = link->options.emit != OFFKIT_EMIT_OBJECT, has_choice = false;
    FOR_EACH (item, link->parts) {
        struct part *part = *item;
        part->is_lazy &= !is_library || part->origin.role == OFFKIT_LINK_DEVICE_LIBRARY;
        part->host.taken = !part->is_lazy;
        has_choice |= part->is_lazy && part->is_host && part->codes.count;
    }
    return has_choice ? resolve_host(link, err) : OFFKIT_OK;
}

/* A GPU that the caller names, on the triple of code that would suit it. */
static offkit_status add_named_targets(struct link *link, target_list *targets, offkit_error *err)
{
    FOR_EACH (name, link->options.targets) {
        struct target gpu;
        if (!target_parse(*name, &gpu))
            continue;
        offkit_gpu spelled = target_name(&gpu);
        enum device_kind device = gpu.vendor == VENDOR_AMD ? DEVICE_AMDGPU : DEVICE_NVPTX;
        for (size_t i = 0, count = targets->count; i < count; i++) {
            struct link_target named = {device, targets->items[i].triple, spelled.name};
            if (targets->items[i].device == device && target_accepts(&named, &targets->items[i]))
                TRY(targets_add(&link->arena, targets, named, err));
        }
    }
    return OFFKIT_OK;
}

static offkit_status gather_targets(struct link *link, target_list *targets, offkit_error *err)
{
    FOR_EACH (part, link->parts) {
        FOR_EACH (code, (*part)->codes) {
            if ((*part)->host.taken)
                TRY(targets_add(&link->arena, targets, code->target, err));
        }
    }
    TRY(add_named_targets(link, targets, err));
    return targets_merge(&link->arena, targets, err);
}

static bool has_name(const struct link_target *target, const char *name)
{
    struct target gpu;
    if (!target_parse(name, &gpu))
        return same_text(name, target->arch) ||
               (*name && !triple_contradicts(name, target->triple));
    offkit_gpu spelled = target_name(&gpu);
    return target_accepts(target,
                          &(struct link_target){target->device, target->triple, spelled.name});
}

static bool is_among(const struct link_target *target, offkit_strings names)
{
    FOR_EACH (name, names) {
        if (has_name(target, *name))
            return true;
    }
    return false;
}

/* Bits `1 << runtime`, for the code that is taken and suits `target`, or any target if NULL. */
static unsigned runtimes_of(const struct link *link, const struct link_target *target,
                            bool in_objects_only)
{
    unsigned stated = 0, guessed = 0;
    FOR_EACH (part, link->parts) {
        FOR_EACH (code, (*part)->codes) {
            if ((*part)->host.taken && !(in_objects_only && (*part)->is_lazy) &&
                (!target || target_accepts(target, &code->target)))
                *(code->runtime_is_guess ? &guessed : &stated) |=
                    1U << (code->runtime ? code->runtime : OFFKIT_RUNTIME_OPENMP);
        }
    }
    return stated ? stated : guessed & -guessed;
}

static void end_job(void *object)
{
    struct job *job = object;
    buffer_free(&job->log);
    arena_free(&job->arena);
}

static offkit_status add_job(struct link *link, const struct link_target *target, bool is_inferred,
                             offkit_error *err)
{
    struct job *job = NEW(&link->arena, struct job, 1);
    if (target->device == DEVICE_OTHER)
        return failure(err, OFFKIT_UNSUPPORTED, "offkit cannot link device code for %s",
                       target->triple);
    if (target->device != DEVICE_CPU && !target->arch && link->options.emit == OFFKIT_EMIT_OBJECT)
        return invalid(err, "the code for %s names no GPU; add --target", target->triple);
    NEED(job && arena_defer(&link->arena, end_job, job) && PUSH(&link->arena, &link->jobs, job));
    *job = (struct job){.link = link,
                        .index = link->jobs.count - 1,
                        .target = *target,
                        .name = link_target_name(target),
                        .is_inferred = is_inferred,
                        .runtimes = runtimes_of(link, target, false),
                        .resolver = {&job->arena, link->options.looks_back}};
    return OFFKIT_OK;
}

/* A library is built for many GPUs, of which a program wants those that it was compiled for. */
static offkit_status consider(struct link *link, const struct link_target *target,
                              offkit_error *err)
{
    const offkit_link_options *options = &link->options;
    if (options->targets.count)
        return is_among(target, options->targets) ? add_job(link, target, false, err) : OFFKIT_OK;
    if (runtimes_of(link, target, true) || is_among(target, options->extra_archs))
        return add_job(link, target, false, err);
    bool objects_are_silent = runtimes_of(link, target, false) & ~runtimes_of(link, NULL, true);
    if (objects_are_silent && (target->device == DEVICE_CPU || !options->extra_archs.count))
        return add_job(link, target, true, err);
    return OFFKIT_OK;
}

static offkit_status refuse_name(const target_list *targets, const char *name, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer known = {0};
    FOR_EACH (target, *targets)
        buffer_printf(&known, "%s %s", known.size ? "," : "; there is code for",
                      link_target_name(target));
    return invalid(err, "there is no device code for %s%s", name, buffer_string(&known));
}

offkit_status choose_targets(struct link *link, offkit_error *err)
{
    target_list targets = {0};
    TRY(gather_targets(link, &targets, err));
    FOR_EACH (target, targets)
        TRY(consider(link, target, err));
    FOR_EACH (name, link->options.targets) {
        bool is_found = !targets.count;
        FOR_EACH (job, link->jobs)
            is_found |= has_name(&(*job)->target, *name);
        if (!is_found)
            return refuse_name(&targets, *name, err);
    }
    if (targets.count && !link->jobs.count && link->options.extra_archs.count)
        return refuse_name(&targets, link->options.extra_archs.items[0], err);
    return OFFKIT_OK;
}
