/* Checking many files at once. */
#include "analyze/check/check.h"

#include "base/parallel.h"
#include "target/merge.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Smaller files get a thread each. Larger ones take turns, with every thread. */
#define LARGE_FILE (64 * MIB)

struct job {
    const char *path;
    bool in_folder;
    bool is_put_off;
    offkit_report *report; /* stays NULL for a folder's file without device code */
};

struct owned_reports {
    offkit_reports api;
    struct arena arena;
    offkit_check_options options;
    VEC(struct job) jobs;
};

void offkit_reports_free(offkit_reports *reports)
{
    struct owned_reports *owned = (struct owned_reports *)reports;
    if (!owned)
        return;
    FOR_EACH (job, owned->jobs)
        offkit_report_free(job->report);
    arena_free(&owned->arena);
    free(owned);
}

/* Someone who names such a file takes it for an image. In a folder it is a host's own. */
static bool is_cpu_bitcode(const offkit_file *file)
{
    FOR_EACH (image, file->images) {
        const char *triple = (*image)->triple ? (*image)->triple : "";
        if ((*image)->container->format || (*image)->kind != OFFKIT_KIND_BITCODE ||
            device_of(triple) != DEVICE_CPU)
            return false;
    }
    return file->images.count > 0;
}

static bool is_empty(const offkit_report *report)
{
    for (size_t i = 0; i < report->answer_count; i++)
        if (report->answers[i].verdict != OFFKIT_VERDICT_NONE)
            return false;
    return !report->images && !report->problem_count && !report->finding_count;
}

static offkit_status check_open_file(struct job *job, const offkit_file *file,
                                     const offkit_check_options *options, offkit_error *err)
{
    if (job->in_folder && !file->problems.count && is_cpu_bitcode(file))
        return OFFKIT_OK;
    TRY(offkit_check(file, options, &job->report, err));
    job->report->skipped = job->in_folder && file_is_unsearchable(file);
    if (job->in_folder && is_empty(job->report)) {
        offkit_report_free(job->report);
        job->report = NULL;
    }
    return OFFKIT_OK;
}

static offkit_status run_job(struct job *job, offkit_check_options options, offkit_error *err)
{
    offkit_open_options how = {sizeof how, .jobs = options.jobs, .keep_going = true,
                               .allow_other = job->in_folder};
    offkit_file *file;
    offkit_error cause;
    offkit_status status = offkit_open(job->path, &how, &file, &cause);
    if (!status)
        status = check_open_file(job, file, &options, &cause);
    offkit_close(file);
    NEED(status != OFFKIT_NO_MEMORY);
    return status ? report_failure(job->path, &cause, options.devices, &job->report, err)
                  : OFFKIT_OK;
}

static offkit_status run_if_small(void *context, size_t index, unsigned worker, offkit_error *err)
{
    (void)worker;
    const struct owned_reports *owned = context;
    struct job *job = &owned->jobs.items[index];
    offkit_check_options options = owned->options;
    struct stat status;
    options.jobs = 1;
    job->is_put_off = owned->jobs.count == 1 || stat(job->path, &status) != 0 ||
                      (uint64_t)status.st_size >= LARGE_FILE;
    return job->is_put_off ? OFFKIT_OK : run_job(job, options, err);
}

static offkit_status add_jobs(struct owned_reports *owned, const char *path, offkit_error *err)
{
    offkit_paths found;
    TRY(offkit_find_files(path, &found, err));
    NEED(arena_defer(&owned->arena, free, (void *)found.items));
    FOR_EACH (file, found)
        NEED(PUSH(&owned->arena, &owned->jobs, (struct job){*file, found.is_folder}));
    return OFFKIT_OK;
}

static offkit_status check_all(struct owned_reports *owned, const char *const *paths, size_t count,
                               const offkit_check_options *options, offkit_error *err)
{
    VEC(const offkit_report *) reports = {0};
    TRY(check_read_options(&owned->options, options, err));
    owned->options.size = sizeof owned->options;
    for (size_t i = 0; i < count; i++)
        TRY(add_jobs(owned, paths[i], err));
    TRY(parallel_for(owned->options.jobs, owned->jobs.count, run_if_small, owned, err));
    FOR_EACH (job, owned->jobs) {
        if (job->is_put_off)
            TRY(run_job(job, owned->options, err));
        NEED(!job->report || PUSH(&owned->arena, &reports, job->report));
    }
    owned->api = (offkit_reports){reports.items, reports.count, owned->jobs.count - reports.count};
    return OFFKIT_OK;
}

offkit_status offkit_check_paths(const char *const *paths, size_t count,
                                 const offkit_check_options *options, offkit_reports **reports,
                                 offkit_error *err)
{
    struct owned_reports *owned = calloc(1, sizeof *owned);
    *reports = NULL;
    NEED(owned);
    offkit_status status = check_all(owned, paths, count, options, err);
    if (status)
        offkit_reports_free(&owned->api);
    else
        *reports = &owned->api;
    return status;
}
