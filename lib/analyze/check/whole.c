/* Whether each image is what its container says, and whether the host leads to its images. */
#include "analyze/check/whole.h"

#include "base/parallel.h"
#include "container/bare.h"
#include "container/bundle.h"
#include "container/fatbin.h"
#include "image/demangle.h"
#include "target/target.h"

enum { LONGEST_SPELLING = 400 };

offkit_status add_finding(struct check *check, offkit_finding finding, offkit_error *err)
{
    NEED(finding.message);
    finding.message = check_keep_printable(check, finding.message);
    finding.member = check_keep(check, finding.member);
    finding.symbol = check_keep(check, finding.symbol);
    NEED(PUSH(check->arena, &check->findings, finding));
    return OFFKIT_OK;
}

const char *spell_symbol(struct arena *arena, const char *name)
{
    struct demangled room;
    char *demangled = demangle(name, &room);
    return arena_printf(arena, "%.*s", LONGEST_SPELLING, demangled ? demangled : name);
}

struct worker {
    struct arena arena; /* for what outlives an image */
    struct payload_reader reader;
};

/* A task is the images of one compressed stream, or a single image. */
struct task {
    const struct unit *unit;
    size_t first, end;
};

struct inspection {
    struct check *check;
    struct wanted wanted;
    struct examination *examinations;
    VEC(struct task) tasks;
    struct worker *workers;
    unsigned worker_count;
};

/* One image in the hands of one worker. */
struct subject {
    struct arena *arena;
    const struct unit *unit;
    const offkit_image *image;
    struct examination *examination;
};

static offkit_status note(const struct subject *subject, offkit_finding_kind kind,
                          const char *symbol, const char *cause, offkit_error *err)
{
    const offkit_image *image = subject->image;
    NEED(cause);
    offkit_finding finding = {
        kind,
        arena_printf(subject->arena, "image %zu (%s %.64s): %s", image->index,
                     offkit_kind_name(image->kind), shown_target(image), cause),
        subject->unit->member->name, (int64_t)image->index, arena_strdup(subject->arena, symbol)};
    NEED(PUSH(subject->arena, &subject->examination->findings, finding) && !subject->arena->failed);
    return OFFKIT_OK;
}

static offkit_status note_failure(const struct subject *subject, offkit_finding_kind kind,
                                  const offkit_error *cause, offkit_error *err)
{
    NEED(cause->status != OFFKIT_NO_MEMORY);
    if (cause->status == OFFKIT_LIMIT)
        return image_failure(err, subject->image, OFFKIT_LIMIT, "%s", cause->message);
    return note(subject, kind, NULL, cause->message, err);
}

static offkit_status check_label(const offkit_image *image, const struct identity *identity,
                                 offkit_error *err)
{
    if (identity->kind != image->kind && identity->kind == OFFKIT_KIND_UNKNOWN)
        return invalid(err, "labelled %s, but the bytes are no image",
                       offkit_kind_name(image->kind));
    if (identity->kind != image->kind)
        return invalid(err, "labelled %s, but the image is %s", offkit_kind_name(image->kind),
                       offkit_kind_name(identity->kind));
    TRY(image_check_label(image, identity, err));
    if (identity->kind == OFFKIT_KIND_PTX && image_of(image)->header.size &&
        !fatbin_header_fits(image_of(image)->header, identity))
        return invalid(err, "labelled PTX %s, but the image is PTX %u.%u",
                       image_metadata(image, "ptx_version"), identity->major, identity->minor);
    return OFFKIT_OK;
}

static offkit_status keep_definitions(const struct subject *subject, const struct wanted *wanted,
                                      offkit_symbols symbols, offkit_error *err)
{
    subject->examination->is_listed = symbols.known;
    FOR_EACH (item, symbols) {
        const offkit_symbol *symbol = *item;
        size_t name = map_get(&wanted->numbers, span_of_string(symbol->name));
        if (name != MAP_MISSING && symbol->kind != OFFKIT_SYMBOL_UNDEFINED)
            NEED(PUSH(subject->arena, &subject->examination->definitions,
                      (struct definition){name, symbol->kind, symbol->size}));
    }
    return OFFKIT_OK;
}

static offkit_status note_undefined(const struct subject *subject, struct arena *arena,
                                    offkit_symbols symbols, offkit_error *err)
{
    FOR_EACH (item, symbols) {
        const char *name = (*item)->name;
        if ((*item)->kind != OFFKIT_SYMBOL_UNDEFINED)
            continue;
        const char *spelled = spell_symbol(arena, name);
        NEED(spelled);
        TRY(note(subject, OFFKIT_FINDING_UNDEFINED, name,
                 arena_printf(arena, "'%s' is undefined", spelled), err));
    }
    return OFFKIT_OK;
}

static offkit_status examine(const struct subject *subject, const struct wanted *wanted, span bytes,
                             offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const offkit_image *image = subject->image;
    const struct unit *unit = subject->unit;
    struct identity identity;
    struct target target;
    offkit_symbols symbols;
    offkit_error cause;
    if (image_of(image)->header.size && fatbin_is_opaque(image_of(image)->header))
        return OFFKIT_OK;
    if (image_identify(bytes, &identity, &cause) || image_symbols(&arena, bytes, &symbols, &cause))
        return note_failure(subject, OFFKIT_FINDING_CORRUPT, &cause, err);
    if (check_label(image, &identity, &cause))
        TRY(note_failure(subject, OFFKIT_FINDING_LABEL, &cause, err));
    else if (identity.kind == OFFKIT_KIND_UNKNOWN && is_for_runtime(unit) &&
             target_parse(image->arch, &target))
        TRY(note(subject, OFFKIT_FINDING_CORRUPT, NULL, "the bytes are no image", err));
    const char *fault = amdgpu_load_fault(bytes);
    if (fault)
        TRY(note(subject, OFFKIT_FINDING_CORRUPT, NULL, fault, err));
    identity.linked |= is_taken_as_linked(unit, image);
    if (unit->in_linked_host && is_for_runtime(unit) && !identity.linked &&
        span_starts_with(bytes, ELF_MAGIC) && identity.kind != OFFKIT_KIND_UNKNOWN)
        TRY(note(subject, OFFKIT_FINDING_UNLINKED, NULL, "it was never device-linked", err));
    const char *skipped = why_hip_skips(unit, image);
    if (skipped && identity.linked)
        TRY(note(subject, OFFKIT_FINDING_LABEL, NULL, skipped, err));
    if (identity.linked && is_for_runtime(unit))
        TRY(note_undefined(subject, &arena, symbols, err));
    return keep_definitions(subject, wanted, symbols, err);
}

static offkit_status check_hash(const struct subject *subject, offkit_error *err)
{
    offkit_error cause;
    bool is_true;
    if (compressed_bundle_check_hash(container_of(subject->image), &is_true, &cause))
        return note_failure(subject, OFFKIT_FINDING_CORRUPT, &cause, err);
    return is_true
               ? OFFKIT_OK
               : note(subject, OFFKIT_FINDING_HASH, NULL,
                      "its compressed bundle has a false hash, so HIP's cache may load other code",
                      err);
}

static offkit_status run_task(void *context, size_t index, unsigned worker_index, offkit_error *err)
{
    const struct inspection *inspection = context;
    const struct task *task = &inspection->tasks.items[index];
    struct worker *worker = &inspection->workers[worker_index];
    struct subject subject = {&worker->arena, task->unit};
    for (size_t i = task->first; i < task->end; i++) {
        offkit_error cause;
        span bytes;
        subject.image = inspection->check->images.items[i];
        subject.examination = &inspection->examinations[i];
        /* The rest of a stream is lost with its first fault. */
        if (payload_read(&worker->reader, &image_of(subject.image)->payload, &bytes, &cause))
            return note_failure(&subject, OFFKIT_FINDING_CORRUPT, &cause, err);
        TRY(examine(&subject, &inspection->wanted,
                    image_of(subject.image)->ends_in_nul ? span_trim_zeros(bytes) : bytes, err));
        if (i + 1 == task->end)
            TRY(check_hash(&subject, err));
    }
    return OFFKIT_OK;
}

static offkit_status plan_tasks(struct inspection *inspection, offkit_error *err)
{
    struct check *check = inspection->check;
    FOR_EACH (unit, check->units) {
        for (size_t i = 0; i < unit->images.count; i++) {
            const struct container *container = container_of(unit->images.items[i]);
            bool continues = i && container == container_of(unit->images.items[i - 1]) &&
                             container->api.format == OFFKIT_FORMAT_BUNDLE &&
                             container->layout.compression.codec;
            NEED(continues ||
                 PUSH(&check->scratch, &inspection->tasks, (struct task){unit, unit->first + i}));
            inspection->tasks.items[inspection->tasks.count - 1].end = unit->first + i + 1;
        }
    }
    return OFFKIT_OK;
}

static void release_workers(struct inspection *inspection)
{
    for (unsigned i = 0; inspection->workers && i < inspection->worker_count; i++) {
        arena_free(&inspection->workers[i].arena);
        payload_reader_free(&inspection->workers[i].reader);
    }
}

static offkit_status check_images(struct inspection *inspection, offkit_error *err)
{
    struct check *check = inspection->check;
    TRY(plan_tasks(inspection, err));
    inspection->worker_count = parallel_workers(check->jobs, inspection->tasks.count);
    NEED(inspection->workers = NEW(&check->scratch, struct worker, inspection->worker_count));
    NEED(inspection->examinations = NEW(&check->scratch, struct examination, check->images.count));
    TRY(parallel_for(inspection->worker_count, inspection->tasks.count, run_task, inspection, err));
    for (size_t i = 0; i < check->images.count; i++) {
        const struct examination *examination = &inspection->examinations[i];
        check->report->opaque_images += !examination->is_listed && !examination->findings.count;
        FOR_EACH (finding, examination->findings)
            TRY(add_finding(check, *finding, err));
    }
    return images_check_unchanged((offkit_images){check->images.items, check->images.count}, err);
}

static offkit_status check_wrappers(struct check *check, const struct member *member,
                                    container_run containers, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    wrapper_list wrappers = {0};
    TRY_AT(wrappers_of_member(&arena, member, containers, &wrappers, err), "%s",
           member_place(check->file, member).text);
    check->report->wrappers += wrappers.count;
    FOR_EACH (wrapper, wrappers) {
        if (!wrapper->fault)
            continue;
        const char *message = arena_printf(&arena, "the wrapper at offset %" PRIu64 ", in %s, %s",
                                           wrapper->offset, wrapper->section, wrapper->fault);
        TRY(add_finding(check, (offkit_finding){OFFKIT_FINDING_WRAPPER, message, member->name, -1},
                        err));
    }
    return OFFKIT_OK;
}

static offkit_status check_hosts(const struct inspection *inspection, offkit_error *err)
{
    struct check *check = inspection->check;
    container_run containers = {check->file->containers.items, check->file->containers.count};
    for (size_t i = 0, next = 0; i < check->file->members.count; i++) {
        const struct member *member = check->file->members.items[i];
        unit_run units = {next < check->units.count ? &check->units.items[next] : NULL};
        for (; next < check->units.count && check->units.items[next].member == member; next++)
            units.count++;
        TRY(check_wrappers(check, member, take_containers(&containers, member), err));
        TRY(check_entries(check, &inspection->wanted, i, units, inspection->examinations, err));
    }
    return OFFKIT_OK;
}

offkit_status check_wholeness(struct check *check, offkit_error *err)
{
    CLEANUP(release_workers) struct inspection inspection = {check};
    /* With images left out or unread, what a host points at would only seem to be missing. */
    bool has_all = !check->is_narrowed && !check->report->problem_count;
    if (has_all)
        TRY(gather_entries(check, &inspection.wanted, err));
    TRY(check_images(&inspection, err));
    if (has_all)
        TRY(check_hosts(&inspection, err));
    TRY(check_library(check, err));
    check->report->findings = check->findings.items;
    check->report->finding_count = check->findings.count;
    return OFFKIT_OK;
}
