#include "link/link.h"

#include "base/output.h"
#include "base/parallel.h"
#include "container/fatbin.h"
#include "link/scratch.h"
#include "support/text.h"

#include <stdlib.h>

static void end_link(struct link *link)
{
    arena_free(&link->arena);
}

static offkit_status read_link_options(struct link *link, const offkit_link_options *given,
                                       offkit_error *err)
{
    offkit_link_options *options = &link->options;
    TRY(READ_OPTIONS(options, given, err));
    options->optimization = options->optimization ? options->optimization : '2';
    if (!strchr("0123sz", options->optimization))
        return invalid(err, "the optimisation level is 0, 1, 2, 3, s or z");
    if (options->emit > OFFKIT_EMIT_BITCODE)
        return invalid(err, "unknown output %u", options->emit);
    for (size_t i = 0; i < OFFKIT_RTL_FLAG_COUNT; i++)
        if (options->rtl_flags.is_set[i] && options->emit == OFFKIT_EMIT_ARCHIVE)
            return invalid(err,
                           "an archive's members are copied as they are, without runtime flags");
    return OFFKIT_OK;
}

static void flush_log(const struct link *link, struct buffer *log)
{
    CLEANUP(buffer_free) struct buffer printable = {0};
    buffer_string(log);
    char *rest = log->failed || !link->options.log ? NULL : (char *)log->data;
    for (const char *line; rest && (line = strsep(&rest, "\n"));) {
        printable.size = 0;
        append_printable(&printable, line);
        if (*line)
            link->options.log(link->options.log_context, buffer_string(&printable));
    }
    log->size = 0;
}

static offkit_status explain_no_code(const struct link *link, offkit_error *err)
{
    FOR_EACH (part, link->parts) {
        struct elf elf;
        if ((*part)->codes.count && (*part)->origin.role != OFFKIT_LINK_DEVICE_LIBRARY)
            return failure(err, OFFKIT_NO_MATCH,
                           "nothing uses the device code in %s; give the objects that call it, or "
                           "--whole-archive",
                           (*part)->origin.name);
        if (!elf_open((*part)->bytes, &elf, NULL) && elf.type == ET_REL &&
            elf_find_section(&elf, FATBIN_RELOCATABLE_SECTION))
            return failure(err, OFFKIT_NO_MATCH, "%s: is nvcc's; link it with `nvcc -dlink`",
                           (*part)->host.place);
    }
    return failure(err, OFFKIT_NO_MATCH, "the inputs hold no device code that awaits a link");
}

/* A GPU that only archives mention, and for which the link has no OpenMP runtime, was not meant. */
static void drop_unmeant_targets(struct link *link)
{
    size_t kept = 0, meant = 0;
    FOR_EACH (job, link->jobs)
        meant += !(*job)->is_inferred || !lacks_openmp_runtime(*job);
    FOR_EACH (item, link->jobs) {
        struct job *job = *item;
        if (meant && job->is_inferred && lacks_openmp_runtime(job))
            buffer_printf(&job->log, "warning: %s is left out: it has no OpenMP device runtime\n",
                          job->name);
        else
            link->jobs.items[kept++] = job;
        flush_log(link, &job->log);
    }
    link->jobs.count = kept;
}

static offkit_status plan(struct link *link, offkit_link_inputs inputs, offkit_error *err)
{
    const offkit_link_options *options = &link->options;
    TRY(add_library_paths(link, err));
    FOR_EACH (input, inputs)
        TRY(add_input(link, *input, 0, err));
    TRY(open_parts(link, 0, err));
    TRY(take_host_parts(link, err));
    TRY(choose_targets(link, err));
    if (!link->jobs.count)
        return explain_no_code(link, err);
    TRY(compare_entries(link, err));
    FOR_EACH (item, link->jobs) {
        struct job *job = *item;
        TRY(take_device_code(job, err));
        if (options->emit == OFFKIT_EMIT_OBJECT && !options->no_default_libraries)
            TRY(add_default_libraries(link, job, err));
        FOR_EACH (unit, job->resolver.taken) {
            if (options->verbose)
                buffer_printf(&job->log, "%s: takes %s\n", job->name, (*unit)->place);
        }
    }
    drop_unmeant_targets(link);
    return OFFKIT_OK;
}

static offkit_status run_job(void *context, size_t index, unsigned worker, offkit_error *err)
{
    (void)worker;
    struct job *job = ((struct link *)context)->jobs.items[index];
    TRY_AT(link_device_code(job, err), "%s", job->name);
    return OFFKIT_OK;
}

static offkit_status run_jobs(struct link *link, offkit_error *err)
{
    if (link->options.save_temps)
        NEED(link->scratch = arena_printf(&link->arena, "%s.", link->options.save_temps));
    else if (link->options.emit == OFFKIT_EMIT_OBJECT)
        TRY(scratch_open(&link->arena, &link->scratch, err));
    offkit_status status = parallel_for(link->options.jobs, link->jobs.count, run_job, link, err);
    FOR_EACH (job, link->jobs)
        flush_log(link, &(*job)->log);
    return status;
}

static void close_file(void *file)
{
    offkit_close(file);
}

static offkit_status label_image(struct link *link, const struct job *job, offkit_runtime runtime,
                                 const offkit_image **image, offkit_error *err)
{
    const char *arch = job->target.arch;
    offkit_open_options options = {sizeof options, job->name, 1};
    offkit_file *file;
    NEED(options.label = arena_printf(&link->arena, "triple=%s,kind=%s%s%s%s", job->target.triple,
                                      offkit_runtime_name(runtime), arch ? ",arch=" : "",
                                      arch ? arch : "", makes_bitcode(job) ? ",linked=jit" : ""));
    TRY(offkit_open_memory(job->image, &options, &file, err));
    NEED(arena_defer(&link->arena, close_file, file));
    *image = file->images.items[0];
    return OFFKIT_OK;
}

/* Code for two runtimes on one target is linked together, and each runtime gets the image. */
static offkit_status link_images(struct link *link, offkit_link_inputs inputs,
                                 offkit_images *linked, offkit_error *err)
{
    VEC(const offkit_image *) images = {0};
    TRY(plan(link, inputs, err));
    TRY(run_jobs(link, err));
    for (offkit_runtime runtime = 0; offkit_runtime_name(runtime); runtime++) {
        FOR_EACH (job, link->jobs) {
            const offkit_image *image;
            if (!((*job)->runtimes & 1U << runtime))
                continue;
            TRY(label_image(link, *job, runtime, &image, err));
            NEED(PUSH(&link->arena, &images, image));
        }
    }
    *linked = (offkit_images){images.items, images.count};
    return OFFKIT_OK;
}

static offkit_status write_library(struct link *link, offkit_link_inputs inputs,
                                   offkit_output *output, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer names = {0};
    struct rope rope = {.arena = &link->arena};
    TRY(plan(link, inputs, err));
    FOR_EACH (job, link->jobs)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", (*job)->name);
    if (link->jobs.count > 1)
        return invalid(err, "there is code for %s; choose one with --target",
                       buffer_string(&names));
    if (link->options.emit == OFFKIT_EMIT_ARCHIVE) {
        TRY(write_device_archive(link->jobs.items[0], &rope, err));
    } else {
        TRY(run_jobs(link, err));
        rope_add(&rope, link->jobs.items[0]->image);
    }
    return output_rope(output, &rope, err);
}

offkit_status offkit_link(offkit_link_inputs inputs, const offkit_link_options *options,
                          offkit_output *output, offkit_error *err)
{
    CLEANUP(end_link) struct link link = {0};
    offkit_images images;
    TRY(read_link_options(&link, options, err));
    if (output->path && stat(output->path, &link.output))
        link.output = (struct stat){0};
    if (link.options.emit != OFFKIT_EMIT_OBJECT)
        return write_library(&link, inputs, output, err);
    TRY(link_images(&link, inputs, &images, err));
    return write_host_object(&link, images, output, err);
}

offkit_status offkit_link_images(offkit_link_inputs inputs, const offkit_link_options *options,
                                 offkit_file **linked, offkit_error *err)
{
    CLEANUP(end_link) struct link link = {0};
    offkit_images images;
    offkit_output packed = {0};
    *linked = NULL;
    TRY(read_link_options(&link, options, err));
    if (link.options.emit != OFFKIT_EMIT_OBJECT)
        return invalid(err, "only offkit_link() writes archives and bitcode libraries");
    TRY(link_images(&link, inputs, &images, err));
    TRY(offkit_pack(images, NULL, &packed, err));
    offkit_open_options naming = {sizeof naming, "linked device code"};
    offkit_status status =
        offkit_open_memory(span_of(packed.data, packed.size), &naming, linked, err);
    if (status) {
        free(packed.data);
    } else if (!arena_defer(&(*linked)->arena, free, packed.data)) {
        offkit_close(*linked);
        *linked = NULL;
        return failure(err, OFFKIT_NO_MEMORY, "out of memory");
    }
    return status;
}
