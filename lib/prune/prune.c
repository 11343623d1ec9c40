#include "prune/prune.h"

#include "base/output.h"
#include "container/bundle.h"
#include "host/archive.h"
#include "prune/plan.h"

#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

const char *offkit_fate_name(offkit_fate fate)
{
    static const char *const names[] = {"dropped",    "loaded",  "linked",
                                        "future",     "filler",  "other-vendor",
                                        "not-chosen", "in-data", "referenced"};
    return (size_t)fate < COUNT_OF(names) ? names[fate] : NULL;
}

offkit_status prune_read_options(const offkit_prune_options *given, offkit_prune_options *options,
                                 offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct audience audience;
    TRY(READ_OPTIONS(options, given, err));
    TRY(compression_check_level(options->compression.codec, options->compression.level, err));
    return audience_open(&arena, options, &audience, err);
}

static offkit_status check_file(const offkit_file *file, offkit_error *err)
{
    if (file->problems.count) {
        const offkit_error *problem = file->problems.items;
        return failure(err, problem->status, "%s, so it cannot be pruned", problem->message);
    }
    if (!file->images.count)
        return failure(err, OFFKIT_NO_MATCH, "%s: no device images", file->input->name);
    FOR_EACH (member, file->members) {
        if ((*member)->is_foreign)
            return failure(err, OFFKIT_UNSUPPORTED, "%s: only ELF hosts can be pruned",
                           member_place(file, *member).text);
    }
    if (archive_is(file->input->bytes) && archive_open(file->input->bytes).is_thin)
        return invalid(err,
                       "%s: a thin archive holds no code itself; prune its members, and run ranlib",
                       file->input->name);
    return file->options.label
               ? invalid(err, "%s: a labelled image cannot be pruned", file->input->name)
               : OFFKIT_OK;
}

/* kpack's wrappers number the bundles of archives that lie elsewhere. */
static offkit_status survey(const struct plan *plan, struct host *host, offkit_error *err)
{
    if (is_linked(host) && elf_find_section(&host->member->elf, KPACK_SECTION))
        return failure(err, OFFKIT_ABSENT,
                       "its device code is in kpack archives, so it cannot be pruned");
    if (plan->options->compression.codec && member_needs_old_hip(host->member))
        return invalid(
            err,
            "is linked with HIP 5 or older, which cannot read compressed bundles; leave out --compress");
    return survey_host(host, err);
}

static offkit_status check_something_is_left(const struct plan *plan, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer present = {0}, named = {0};
    for (size_t i = 0; i < plan->options->gpu_count; i++) {
        if (plan->audience.served[i])
            return OFFKIT_OK;
        buffer_printf(&named, "%s%s", i ? " or " : "", plan->options->gpus[i]);
    }
    FOR_EACH (image, plan->file->images) {
        CLEANUP(buffer_free) struct buffer word = {0};
        if (present.size > 200 || !is_gpu_code(*image))
            continue;
        buffer_printf(&word, " %s,", (*image)->arch);
        if (!strstr(buffer_string(&present), buffer_string(&word)))
            buffer_puts(&present, buffer_string(&word));
    }
    if (!present.size)
        return OFFKIT_OK;
    present.size--;
    return invalid(err, "%s: none of its GPU code runs on %s, so all would be lost; it has%s",
                   plan->file->input->name, buffer_string(&named), buffer_string(&present));
}

static void add_up(const struct plan *plan, offkit_pruning *report)
{
    const offkit_file *file = plan->file;
    for (const struct piece *piece = plan->pieces; piece < plan->pieces + file->containers.count;
         piece++) {
        if (piece->container->in_data && !plan->options->in_data)
            report->in_data_size += piece->container->bytes.size;
        report->pinned_count += piece->changed && piece->freedom == PINNED;
    }
    FOR_EACH (image, file->images) {
        if (plan->fates[(*image)->index] == OFFKIT_FATE_DROPPED)
            report->dropped_size += (*image)->stored_size;
    }
}

offkit_status prune_plan(const offkit_file *file, const offkit_prune_options *options,
                         struct rope *out, offkit_pruning *report, offkit_error *err)
{
    struct plan plan = {out->arena, file, options};
    TRY(check_file(file, err));
    TRY(audience_open(plan.arena, options, &plan.audience, err));
    NEED(plan.fates = NEW(plan.arena, offkit_fate, file->images.count));
    TRY(plan_sites(&plan, err));
    for (struct host *host = plan.hosts; host < plan.hosts + file->members.count; host++)
        TRY_AT(survey(&plan, host, err), "%s", member_place(file, host->member).text);
    choose_all(&plan);
    TRY(check_something_is_left(&plan, err));
    TRY(shrink_pieces(&plan, err));
    *report = (offkit_pruning){
        .old_size = file->input->bytes.size, .fates = plan.fates, .served = plan.audience.served};
    TRY(write_members(&plan, out, &report->changed, err));
    report->new_size = out->size;
    add_up(&plan, report);
    return input_check_unchanged(file->input, err);
}

/* Capabilities, access lists and labels. Those that we may not set are as `cp -a` leaves them. */
static void copy_attributes(const char *path, int descriptor)
{
    char names[4096], value[4096];
    ssize_t size = listxattr(path, names, sizeof names);
    for (const char *name = names; name < names + MAX_OF(size, 0); name += strlen(name) + 1) {
        ssize_t length = getxattr(path, name, value, sizeof value);
        if (length >= 0)
            (void)fsetxattr(descriptor, name, value, (size_t)length, 0);
    }
}

offkit_status replace_input(const struct input *input, const struct rope *rope, offkit_error *err)
{
    CLEANUP(output_discard) struct output out = {0};
    offkit_output result = {input->name};
    mode_t mode = input->status.st_mode;
    TRY(output_open(&out, &result, err));
    TRY(output_write(&out, rope, err));
    TRY(output_flush(&out, err));
    /* Under another owner, set-user-ID would grant other rights than it did. */
    if (fchown(out.descriptor, input->status.st_uid, input->status.st_gid))
        mode &= ~(mode_t)(S_ISUID | S_ISGID);
    copy_attributes(input->name, out.descriptor);
    TRY(output_set_mode(&out, mode, err));
    /* The only copy is about to go, so the new one must be on the disk first. */
    if (fsync(out.descriptor))
        return fail_system(err, "%s: cannot write", input->name);
    return output_commit(&out, err);
}

/* If the input is executable, so is the output, for whoever the umask lets read it. */
static offkit_status write_output(const struct input *input, const struct rope *rope,
                                  offkit_output *result, offkit_error *err)
{
    CLEANUP(output_discard) struct output out = {0};
    struct stat made;
    TRY(output_open(&out, result, err));
    TRY(output_write(&out, rope, err));
    if (out.destination && (input->status.st_mode & 0111) && fstat(out.descriptor, &made) == 0)
        TRY(output_set_mode(&out, made.st_mode | (made.st_mode & 0444) >> 2, err));
    return output_commit(&out, err);
}

static offkit_status check_destination(const struct input *input, bool in_place,
                                       const offkit_output *output, offkit_error *err)
{
    struct stat existing;
    if (in_place && output)
        return invalid(err, "%s: pruning in place takes no output", input->name);
    if (in_place && !input->on_disk)
        return invalid(err, "%s: only a file on disk can be pruned in place", input->name);
    if (output && output->path && input->on_disk && stat(output->path, &existing) == 0 &&
        existing.st_dev == input->status.st_dev && existing.st_ino == input->status.st_ino)
        return invalid(err, "%s: is the input; use --in-place to replace it", output->path);
    return OFFKIT_OK;
}

/* One allocation: the report, then its arrays. */
static offkit_pruning *copy_report(const offkit_pruning *report, size_t gpus, size_t images)
{
    size_t served_size = gpus * sizeof *report->served, fates_size = images * sizeof *report->fates;
    offkit_pruning *copy = malloc(sizeof *copy + served_size + fates_size);
    if (copy) {
        *copy = *report;
        copy->served = memcpy(copy + 1, report->served, served_size);
        copy->fates = memcpy((uint8_t *)(copy + 1) + served_size, report->fates, fates_size);
    }
    return copy;
}

offkit_status offkit_prune(const offkit_file *file, const offkit_prune_options *given,
                           offkit_output *output, offkit_pruning **result, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    offkit_prune_options options;
    offkit_pruning report, *copy = NULL;
    if (result)
        *result = NULL;
    TRY(prune_read_options(given, &options, err));
    TRY(check_destination(file->input, options.in_place, output, err));
    TRY(prune_plan(file, &options, &rope, &report, err));
    NEED(!result || (copy = copy_report(&report, options.gpu_count, file->images.count)));
    offkit_status status = output ? write_output(file->input, &rope, output, err)
                           : options.in_place && report.changed
                               ? replace_input(file->input, &rope, err)
                               : OFFKIT_OK;
    if (status || !result)
        free(copy);
    else
        *result = copy;
    return status;
}
