/* One target's link: taking its code, and saying what is missing. */
#include "link/link.h"

#include "image/demangle.h"
#include "link/cpu_runtime/cpu_runtime.h"
#include "support/text.h"

static offkit_status check_linkable(span bytes, const struct job *job, offkit_error *err)
{
    static const offkit_kind objects[] = {[DEVICE_CPU] = OFFKIT_KIND_ELF,
                                          [DEVICE_NVPTX] = OFFKIT_KIND_CUBIN,
                                          [DEVICE_AMDGPU] = OFFKIT_KIND_AMDGPU};
    struct identity identity;
    TRY(image_identify(bytes, &identity, err));
    bool is_ptx = identity.kind == OFFKIT_KIND_PTX && job->target.device == DEVICE_NVPTX;
    if ((!is_ptx && identity.kind != OFFKIT_KIND_BITCODE &&
         identity.kind != objects[job->target.device]) ||
        triple_contradicts(job->target.triple, identity.triple))
        return failure(err, OFFKIT_UNSUPPORTED, "an image of kind %s%s%s cannot be linked for %s",
                       offkit_kind_name(identity.kind), *identity.triple ? " for " : "",
                       identity.triple, job->name);
    if (identity.linked && !is_ptx)
        return invalid(err, "its device code is linked already; give it to `offkit wrap`");
    return OFFKIT_OK;
}

static offkit_status offer_code(struct job *job, const struct part *part, const struct code *code,
                                offkit_error *err)
{
    struct candidate *candidate = NEW(&job->arena, struct candidate, 1);
    NEED(candidate);
    *candidate =
        (struct candidate){{part->host.place, .position = part->host.position}, part, code};
    TRY(image_load(&job->arena, code->image, &candidate->bytes, err));
    if (image_kind(candidate->bytes) == OFFKIT_KIND_ELF)
        TRY_AT(weaken_fortran_main(&job->arena, &candidate->bytes, err), "%s", part->host.place);
    TRY_AT(read_linkage(&job->arena, candidate->bytes, &candidate->unit.symbols, err), "%s",
           part->host.place);
    return resolver_add(&job->resolver, &candidate->unit, !part->host.taken, err);
}

static offkit_status offer_parts(struct job *job, bool taken, offkit_error *err)
{
    for (size_t i = job->parts_seen; i < job->link->parts.count; i++) {
        const struct part *part = job->link->parts.items[i];
        FOR_EACH (code, part->codes) {
            if (part->host.taken == taken && target_accepts(&job->target, &code->target))
                TRY(offer_code(job, part, code, err));
        }
    }
    return OFFKIT_OK;
}

/* What the host takes comes first, so that both sides use the same member's definition. */
offkit_status take_device_code(struct job *job, offkit_error *err)
{
    TRY(offer_parts(job, true, err));
    TRY(offer_parts(job, false, err));
    job->parts_seen = job->link->parts.count;
    return resolver_finish(&job->resolver, err);
}

bool job_needs(const struct job *job, const char *prefix)
{
    FOR_EACH (symbol, job->resolver.symbols) {
        if (is_unresolved(symbol) && span_starts_with(symbol->name, span_of_string(prefix)))
            return true;
    }
    return false;
}

static offkit_status add_cpu_runtime(struct job *job, object_list *objects, offkit_error *err)
{
    span runtime = cpu_runtime_object(job->target.triple);
    FOR_EACH (symbol, job->resolver.symbols) {
        if (!runtime.size || !is_unresolved(symbol))
            continue;
        const char *name = arena_string(&job->arena, symbol->name);
        NEED(name);
        if (cpu_runtime_defines(runtime, name)) {
            NEED(PUSH(&job->arena, objects, (struct object_file){"cpu-runtime", runtime}));
            break;
        }
    }
    return OFFKIT_OK;
}

static bool is_name_character(uint8_t c)
{
    return c > ' ' && !strchr("`'\":,()", c);
}

static void describe_undefined(struct job *job, const struct symbol *symbol, struct buffer *out)
{
    const char *name = arena_string(&job->arena, symbol->name);
    struct demangled room;
    const char *demangled = demangle(name, &room);
    buffer_printf(out, "%s'%s', needed by %s", out->size ? "; " : "",
                  demangled ? demangled
                  : name    ? name
                            : "",
                  symbol->needed_by->place);
}

/* Only the linker knows which of the unresolved symbols matter, since dead code goes and libraries
 * of the system come. Each has its own words for it, but all spell out the symbol. */
static offkit_status explain_failure(struct job *job, size_t log_start, offkit_error *err)
{
    enum { MOST_SHOWN = 4 };
    CLEANUP(buffer_free) struct buffer list = {0};
    struct map seen = {0};
    const char *remedy = "";
    span printed = span_from(span_of(job->log.data, job->log.size), log_start);
    for (bool is_complaint = false; printed.size;) {
        size_t size = 0;
        while (is_name_character(load_u8(printed, size)))
            size++;
        span word = span_first(printed, size);
        const struct symbol *symbol = resolver_find(&job->resolver, word);
        if (is_complaint && is_unresolved(symbol) && map_get(&seen, word) == MAP_MISSING) {
            size_t *mark = map_at(&job->arena, &seen, word);
            NEED(mark);
            *mark = 0;
            if (seen.count <= MOST_SHOWN)
                describe_undefined(job, symbol, &list);
            remedy = *remedy ? remedy : library_remedy(job, word);
        }
        is_complaint |= span_equal(span_from(word, 1), SPAN_LITERAL("ndefined")) ||
                        span_equal(word, SPAN_LITERAL("Unresolved"));
        is_complaint &= load_u8(printed, size) != '\n';
        printed = span_from(printed, size + 1);
    }
    if (!seen.count)
        return OFFKIT_INVALID;
    if (seen.count > MOST_SHOWN)
        buffer_printf(&list, "; and %zu more", seen.count - MOST_SHOWN);
    if (!job->link->options.verbose)
        job->log.size = log_start;
    return invalid(err, "undefined device symbol%s %s%s%s", seen.count > 1 ? "s" : "",
                   buffer_string(&list), *remedy ? "; " : "", remedy);
}

offkit_status link_device_code(struct job *job, offkit_error *err)
{
    const offkit_link_options *options = &job->link->options;
    object_list objects = {0};
    FOR_EACH (unit, job->resolver.taken) {
        const struct candidate *taken = candidate_of(*unit);
        TRY_AT(check_linkable(taken->bytes, job, err), "%s", taken->unit.place);
        if (image_kind(taken->bytes) == OFFKIT_KIND_BITCODE)
            continue;
        if (makes_bitcode(job))
            return invalid(err, "%s: is compiled already; compile it with -foffload-lto",
                           taken->unit.place);
        NEED(PUSH(&job->arena, &objects, (struct object_file){taken->part->name, taken->bytes}));
    }
    TRY(link_bitcode(job, &job->image, err));
    if (makes_bitcode(job))
        return OFFKIT_OK;
    NEED(!job->image.size || PUSH(&job->arena, &objects, (struct object_file){"lto", job->image}));
    if (job->target.device == DEVICE_CPU && !options->no_default_libraries)
        TRY(add_cpu_runtime(job, &objects, err));
    size_t start = job->log.size;
    offkit_status status = link_objects(job, objects, err);
    return status == OFFKIT_INVALID ? explain_failure(job, start, err) : status;
}
