/* Accounting for each byte of a file: its images, their containers, and the rest. */
#include "analyze/size/measure.h"

#include "host/tree.h"

#include <offkit/prune.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *or_none(const char *name)
{
    return name && *name ? name : "(none)";
}

static struct share share_of_member(const offkit_file *file, const char *member)
{
    struct share share = {.names[OFFKIT_VIEW_FILE] = file->input->name};
    share.names[OFFKIT_VIEW_MEMBER] = member ? member : file->input->name;
    return share;
}

static offkit_status count_plain(struct measurement *measurement, struct share share,
                                 offkit_content content, uint64_t size, offkit_error *err)
{
    share.content = content;
    share.stored = share.unpacked = size;
    return count_share(measurement, &share, err);
}

/* Where the count of one file stands. */
struct ledger {
    struct measurement *measurement;
    const offkit_file *file;
    offkit_images selected; /* those not yet reached */
    size_t next_container;
    struct divider room; /* what the images of a converted member share */
};

static offkit_status count_image(struct ledger *ledger, const offkit_image *image,
                                 struct share share, offkit_error *err)
{
    struct measurement *measurement = ledger->measurement;
    share.unpacked = image->size;
    share.images = 1;
    if (!ledger->selected.count || *ledger->selected.items != image) {
        share.content = OFFKIT_CONTENT_UNSELECTED;
        return count_share(measurement, &share, err);
    }
    ledger->selected = (offkit_images){ledger->selected.items + 1, ledger->selected.count - 1};
    share.names[OFFKIT_VIEW_ARCH] = or_none(offkit_image_target(image));
    share.names[OFFKIT_VIEW_KIND] = offkit_kind_name(image->kind);
    measurement->api.device_stored += share.stored;
    measurement->api.device_unpacked += share.unpacked;
    NEED(PUSH(&measurement->scratch, &measurement->items, (struct item){image, share}) &&
         PUSH(&measurement->scratch, &measurement->images, image));
    return OFFKIT_OK;
}

/* Adds the images' stored bytes to `*stored`. */
static offkit_status count_images(struct ledger *ledger, const struct container *container,
                                  struct share share, uint64_t *stored, offkit_error *err)
{
    offkit_images images = container->api.images;
    struct divider stream = {0};
    FOR_EACH (image, images) {
        const struct payload *payload = &image_of(*image)->payload;
        if (payload->size < payload->stream_size) {
            stream.total = payload->stored.size;
            stream.whole += (*image)->size;
        }
    }
    FOR_EACH (image, images) {
        const struct payload *payload = &image_of(*image)->payload;
        share.stored = payload->size < payload->stream_size ? divide(&stream, (*image)->size)
                                                            : (*image)->stored_size;
        if (ledger->room.whole)
            share.stored = divide(&ledger->room, share.stored);
        *stored += share.stored;
        TRY(count_image(ledger, *image, share, err));
    }
    return OFFKIT_OK;
}

/* Counts the next containers that share a region, and adds their bytes to `*counted`. A compiler's
 * own section is all theirs, with the zeros between them. */
static offkit_status count_region(struct ledger *ledger, const struct member *member,
                                  struct share share, uint64_t *counted, offkit_error *err)
{
    const offkit_file *file = ledger->file;
    const struct container *first = file->containers.items[ledger->next_container];
    uint64_t images = 0, containers = 0;
    share.names[OFFKIT_VIEW_SECTION] = or_none(first->api.section);
    for (; ledger->next_container < file->containers.count; ledger->next_container++) {
        const struct container *container = file->containers.items[ledger->next_container];
        if (container != first &&
            (container->region.data != first->region.data || container->layout.form == FORM_OBJECT))
            break;
        TRY(count_images(ledger, container, share, &images, err));
        containers += container->bytes.size;
    }
    bool is_converted = first->input != member->input;
    uint64_t size = first->layout.form == FORM_OBJECT || is_converted ? images
                    : first->in_data                                  ? containers
                                                                      : first->region.size;
    size = MAX_OF(size, images);
    *counted += size;
    return count_plain(ledger->measurement, share, OFFKIT_CONTENT_CONTAINERS, size - images, err);
}

static bool is_of_member(const offkit_file *file, size_t container, const struct member *member)
{
    return container < file->containers.count &&
           file->containers.items[container]->api.member == member->name;
}

/* Bitcode and MLIR are converted to be read, and only their images are surely in the file. Even
 * those may take less room there, if they are compressed or equal ones are stored once. */
static struct divider room_for_converted(const struct ledger *ledger, const struct member *member)
{
    const offkit_file *file = ledger->file;
    uint64_t stored = 0;
    for (size_t i = ledger->next_container; is_of_member(file, i, member); i++) {
        if (file->containers.items[i]->input == member->input)
            break;
        FOR_EACH (image, file->containers.items[i]->api.images)
            stored += (*image)->stored_size;
    }
    return (struct divider){MIN_OF(stored, member->bytes.size), stored};
}

static offkit_status count_member(struct ledger *ledger, const struct member *member,
                                  offkit_error *err)
{
    const offkit_file *file = ledger->file;
    struct share share = share_of_member(file, member->name);
    uint64_t counted = 0;
    ledger->room = room_for_converted(ledger, member);
    while (is_of_member(file, ledger->next_container, member))
        TRY(count_region(ledger, member, share, &counted, err));
    if (counted > member->bytes.size)
        return malformed(err, "%s: its containers overlap", member_place(file, member).text);
    return count_plain(ledger->measurement, share, OFFKIT_CONTENT_HOST,
                       member->bytes.size - counted, err);
}

static offkit_status add_problem(struct measurement *measurement, const offkit_error *problem,
                                 bool is_damage, offkit_error *err)
{
    measurement->api.is_damaged |= is_damage;
    NEED(PUSH(&measurement->arena, &measurement->problems, *problem));
    return OFFKIT_OK;
}

static offkit_status try_pruning(struct measurement *measurement, const offkit_file *file,
                                 offkit_error *err)
{
    offkit_prune_options options = {sizeof options, &measurement->selector.gpu, 1,
                                    .jobs = measurement->options.jobs};
    offkit_pruning *pruning;
    offkit_error refusal;
    if (offkit_prune(file, &options, NULL, &pruning, &refusal)) {
        NEED(refusal.status != OFFKIT_NO_MEMORY);
        measurement->api.pruning.refused_files++;
        return add_problem(measurement, &refusal, false, err);
    }
    measurement->api.pruning.files++;
    measurement->api.pruning.dropped_bytes += pruning->dropped_size;
    measurement->api.pruning.saved_bytes +=
        pruning->old_size - MIN_OF(pruning->new_size, pruning->old_size);
    for (size_t i = 0; i < file->images.count; i++)
        measurement->api.pruning.dropped_images += pruning->fates[i] == OFFKIT_FATE_DROPPED;
    offkit_free(pruning);
    return OFFKIT_OK;
}

static offkit_status count_file(struct measurement *measurement, const offkit_file *file,
                                bool in_folder, offkit_error *err)
{
    measurement->api.file_count++;
    FOR_EACH (problem, file->problems) {
        bool is_harmless =
            problem->status == OFFKIT_ABSENT || (in_folder && file_is_unsearchable(file));
        TRY(add_problem(measurement, problem, !is_harmless, err));
    }
    uint64_t outside_members = file->input->bytes.size;
    if (in_folder && !file->images.count)
        return count_plain(measurement, (struct share){.images = 1}, OFFKIT_CONTENT_OTHER_FILES,
                           outside_members, err);
    struct ledger ledger = {measurement, file};
    TRY(select_in_arena(&measurement->scratch, offkit_file_images(file), &measurement->selector,
                        &ledger.selected, err));
    FOR_EACH (member, file->members) {
        /* What bitcode or MLIR was converted to follows it, under the same name. */
        if (member > file->members.items && member[-1]->name == (*member)->name)
            continue;
        TRY(count_member(&ledger, *member, err));
        outside_members -= (*member)->input == file->input ? (*member)->bytes.size : 0;
    }
    TRY(count_plain(measurement, (struct share){.names[OFFKIT_VIEW_FILE] = file->input->name},
                    OFFKIT_CONTENT_HOST, outside_members, err));
    return measurement->selector.gpu && file->images.count ? try_pruning(measurement, file, err)
                                                           : OFFKIT_OK;
}

static void close_file(void *file)
{
    offkit_close(file);
}

/* A file that has been named before, as by a link or by two folders that overlap, counts once. */
static offkit_status is_repeated(struct measurement *measurement, struct map *seen,
                                 const char *path, bool *repeated, offkit_error *err)
{
    struct stat status;
    *repeated = false;
    if (stat(path, &status))
        return OFFKIT_OK;
    size_t *mark = map_at_file(&measurement->scratch, seen, &status);
    NEED(mark);
    *repeated = *mark != MAP_MISSING;
    *mark = 0;
    return OFFKIT_OK;
}

static offkit_status count_path(struct measurement *measurement, struct map *seen, const char *path,
                                offkit_error *err)
{
    offkit_paths paths;
    TRY(offkit_find_files(path, &paths, err));
    NEED(arena_defer(&measurement->scratch, free, (void *)paths.items));
    offkit_open_options options = {sizeof options, .jobs = measurement->options.jobs,
                                   .keep_going = paths.is_folder, .allow_other = paths.is_folder};
    FOR_EACH (each, paths) {
        offkit_file *file;
        bool repeated;
        TRY(is_repeated(measurement, seen, *each, &repeated, err));
        if (repeated)
            continue;
        TRY(offkit_open(*each, &options, &file, err));
        offkit_status status = count_file(measurement, file, paths.is_folder, err);
        if (file->images.count)
            NEED(arena_defer(&measurement->scratch, close_file, file));
        else
            offkit_close(file);
        TRY(status);
    }
    return OFFKIT_OK;
}

static offkit_status begin(struct measurement **measurement, const offkit_size_options *given,
                           offkit_error *err)
{
    static const offkit_view by_arch = OFFKIT_VIEW_ARCH;
    struct measurement *made = *measurement = calloc(1, sizeof *made);
    NEED(made);
    offkit_size_options *options = &made->options;
    TRY(READ_OPTIONS(options, given, err));
    TRY(read_selector(options->selector, options->jobs, &made->selector, err));
    if (!options->view_count) {
        options->views = &by_arch;
        options->view_count = 1;
    }
    bool is_given[VIEW_COUNT] = {0};
    for (size_t i = 0; i < options->view_count; i++) {
        offkit_view view = options->views[i];
        if (!offkit_view_name(view))
            return invalid(err, "there is no view numbered %d", (int)view);
        if (is_given[view])
            return invalid(err, "the view '%s' is given twice", offkit_view_name(view));
        is_given[view] = true;
    }
    return OFFKIT_OK;
}

static offkit_status count_items(struct measurement *measurement, offkit_error *err)
{
    for (size_t i = 0; i < measurement->options.view_count; i++)
        if (measurement->options.views[i] >= OFFKIT_VIEW_TEMPLATE)
            return count_kernels(measurement, err);
    FOR_EACH (item, measurement->items)
        TRY(count_share(measurement, &item->share, err));
    return OFFKIT_OK;
}

static offkit_status conclude(struct measurement *measurement, offkit_status status,
                              offkit_sizes **sizes, offkit_error *err)
{
    *sizes = NULL;
    if (!status)
        status = count_items(measurement, err);
    if (!status && measurement->options.find_duplicates)
        status = find_duplicates(measurement, err);
    if (status) {
        offkit_sizes_free((offkit_sizes *)measurement);
        return status;
    }
    sort_rows(&measurement->total);
    offkit_sizes *api = *sizes = &measurement->api;
    api->total = measurement->total.api;
    api->total.name = "total";
    api->total.count = measurement->items.count;
    api->problems = measurement->problems.items;
    api->problem_count = measurement->problems.count;
    arena_free(&measurement->scratch);
    return OFFKIT_OK;
}

offkit_status offkit_size_paths(const char *const *paths, size_t count,
                                const offkit_size_options *options, offkit_sizes **sizes,
                                offkit_error *err)
{
    struct measurement *measurement;
    struct map seen = {0};
    offkit_status status = begin(&measurement, options, err);
    for (size_t i = 0; i < count && !status; i++)
        status = count_path(measurement, &seen, paths[i], err);
    return conclude(measurement, status, sizes, err);
}

offkit_status offkit_size(const offkit_file *const *files, size_t count,
                          const offkit_size_options *options, offkit_sizes **sizes,
                          offkit_error *err)
{
    struct measurement *measurement;
    offkit_status status = begin(&measurement, options, err);
    for (size_t i = 0; i < count && !status; i++)
        status = count_file(measurement, files[i], false, err);
    return conclude(measurement, status, sizes, err);
}

void offkit_sizes_free(offkit_sizes *sizes)
{
    struct measurement *measurement = (struct measurement *)sizes;
    if (measurement) {
        arena_free(&measurement->scratch);
        arena_free(&measurement->arena);
    }
    free(measurement);
}
