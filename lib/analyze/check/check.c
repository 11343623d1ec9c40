/* The check of one open file, and its report. */
#include "analyze/check/check.h"

#include "container/select.h"
#include "support/text.h"

#include <stdlib.h>

struct owned_report {
    offkit_report api;
    struct arena arena;
};

const char *offkit_verdict_name(offkit_verdict verdict)
{
    static const char *const names[] = {"none",    "native", "jit",    "link",
                                        "partial", "no",     "unknown"};
    return (size_t)verdict < COUNT_OF(names) ? names[verdict] : NULL;
}

const char *offkit_finding_kind_name(offkit_finding_kind kind)
{
    static const char *const names[] = {"corrupt",  "label", "hash", "undefined",
                                        "unlinked", "entry", "size", "wrapper"};
    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

void offkit_report_free(offkit_report *report)
{
    if (report)
        arena_free(&((struct owned_report *)report)->arena);
    free(report);
}

const char *check_keep_printable(struct check *check, const char *text)
{
    CLEANUP(buffer_free) struct buffer printable = {0};
    append_printable(&printable, text);
    const char *kept = check_keep(check, buffer_string(&printable));
    check->arena->failed |= printable.failed;
    return kept;
}

offkit_status check_read_options(offkit_check_options *options, const offkit_check_options *given,
                                 offkit_error *err)
{
    TRY(READ_OPTIONS(options, given, err));
    FOR_EACH (device, options->devices) {
        struct target gpu;
        if (!memchr(device->gpu.name, 0, sizeof device->gpu.name))
            return invalid(err, "a GPU's name does not end with a NUL");
        TRY(parse_gpu(device->gpu.name, &gpu, err));
    }
    offkit_images none;
    TRY(offkit_select((offkit_images){0}, options->selector, &none, err));
    offkit_free((const void *)none.items);
    return OFFKIT_OK;
}

static offkit_status start_report(struct owned_report *owned, const char *path,
                                  const offkit_error *problems, size_t count, offkit_error *err)
{
    offkit_error *copies = NEW(&owned->arena, offkit_error, count);
    NEED(copies && (owned->api.path = arena_strdup(&owned->arena, path)));
    for (size_t i = 0; i < count; i++)
        copies[i] = problems[i];
    owned->api.problems = copies;
    owned->api.problem_count = count;
    return OFFKIT_OK;
}

static offkit_status examine(struct check *check, const offkit_check_options *options,
                             offkit_error *err)
{
    offkit_selector selector;
    offkit_images all = offkit_file_images(check->file), selected;
    TRY(read_selector(options->selector, options->jobs, &selector, err));
    /* A GPU chooses its image whether or not that has the kernel. */
    if (options->devices.count) {
        check->kernel_glob = selector.kernel;
        selector.kernel = NULL;
    }
    TRY(select_in_arena(&check->scratch, all, &selector, &selected, err));
    check->jobs = options->jobs;
    check->allowed = options->allowed;
    check->is_narrowed = selected.count < all.count || check->kernel_glob;
    check->report->images = selected.count;
    TRY(gather_units(check, selected, err));
    return options->devices.count ? answer_for_devices(check, options->devices, err)
                                  : check_wholeness(check, err);
}

static offkit_status hand_over(struct owned_report *owned, offkit_status status,
                               offkit_report **report, offkit_error *err)
{
    if (!status && owned->arena.failed)
        status = failure(err, OFFKIT_NO_MEMORY, "out of memory");
    if (status)
        offkit_report_free(&owned->api);
    else
        *report = &owned->api;
    return status;
}

offkit_status offkit_check(const offkit_file *file, const offkit_check_options *given,
                           offkit_report **report, offkit_error *err)
{
    offkit_check_options options;
    *report = NULL;
    TRY(check_read_options(&options, given, err));
    struct owned_report *owned = calloc(1, sizeof *owned);
    NEED(owned);
    struct check check = {&owned->arena, .file = file, .report = &owned->api};
    offkit_status status =
        start_report(owned, file->input->name, file->problems.items, file->problems.count, err);
    if (!status)
        status = examine(&check, &options, err);
    arena_free(&check.scratch);
    return hand_over(owned, status, report, err);
}

offkit_status report_failure(const char *path, const offkit_error *cause, offkit_devices devices,
                             offkit_report **report, offkit_error *err)
{
    struct owned_report *owned = calloc(1, sizeof *owned);
    NEED(owned);
    struct check check = {&owned->arena, .report = &owned->api};
    offkit_status status = start_report(owned, path, cause, 1, err);
    if (!status)
        status = answer_for_devices(&check, devices, err);
    arena_free(&check.scratch);
    return hand_over(owned, status, report, err);
}
