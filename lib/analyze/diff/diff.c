/* Comparing files and folders. */
#include "analyze/diff/pair.h"

#include "analyze/files.h"
#include "base/parallel.h"
#include "host/file.h"
#include "support/text.h"

#include <stdlib.h>

#define CHUNK_SIZE (4 * MIB)

struct difference {
    offkit_difference api;
    struct arena arena;
    offkit_diff_options options;
    offkit_selector selector;
    VEC(offkit_file_change) files;
    VEC(const char *) skipped;
};

static offkit_status compare_chunk(void *context, size_t index, unsigned worker, offkit_error *err)
{
    (void)worker, (void)err;
    const struct input *const *inputs = context;
    span before = span_record(inputs[BEFORE]->bytes, index, CHUNK_SIZE);
    span after = span_record(inputs[AFTER]->bytes, index, CHUNK_SIZE);
    bool is_equal = span_equal(before, after);
    input_release(inputs[BEFORE], before);
    input_release(inputs[AFTER], after);
    return is_equal ? OFFKIT_OK : OFFKIT_NO_MATCH;
}

static bool inputs_equal(const struct input *before, const struct input *after, unsigned jobs)
{
    const struct input *inputs[] = {before, after};
    size_t chunks = (size_t)(align_up(before->bytes.size, CHUNK_SIZE) / CHUNK_SIZE);
    return before->bytes.size == after->bytes.size &&
           parallel_for(jobs, chunks, compare_chunk, (void *)inputs, NULL) == OFFKIT_OK;
}

static bool files_equal(const offkit_file *before, const offkit_file *after, unsigned jobs)
{
    if (before->members.count != after->members.count ||
        !inputs_equal(before->input, after->input, jobs))
        return false;
    /* A thin archive's members lie in other files, and one may be lost. */
    for (size_t i = 0; i < before->members.count; i++) {
        const struct member *member = before->members.items[i];
        if (member->input != before->input &&
            !span_equal(member->bytes, after->members.items[i]->bytes))
            return false;
    }
    return true;
}

static offkit_status choose_images(struct difference *difference, struct arena *arena,
                                   const offkit_file *file, unsigned side, offkit_images *images,
                                   offkit_error *err)
{
    offkit_difference *api = &difference->api;
    offkit_images all = file ? offkit_file_images(file) : (offkit_images){0}, selected;
    TRY(select_in_arena(arena, all, &difference->selector, &selected, err));
    TRY(images_flatten(arena, selected, images, err));
    *(side == BEFORE ? &api->images_before : &api->images_after) += images->count;
    FOR_EACH (image, *images)
        *(side == BEFORE ? &api->size_before : &api->size_after) += (*image)->size;
    return OFFKIT_OK;
}

typedef VEC(offkit_image_change) change_list;

static offkit_status add_image(struct difference *difference, const struct version *before,
                               const struct version *after, change_list *changes, offkit_error *err)
{
    offkit_image_change change;
    TRY(compare_versions(&difference->arena, before, after, difference->selector.kernel, &change,
                         err));
    NEED(!change.change || PUSH(&difference->arena, changes, change));
    return OFFKIT_OK;
}

static offkit_status compare_images(struct difference *difference, const offkit_images images[2],
                                    offkit_file_change *file, offkit_error *err)
{
    CLEANUP(image_pairs_free) struct image_pairs pairs = {0};
    change_list changes = {0};
    TRY(pair_images(&pairs, images, difference->options.jobs, err));
    for (size_t i = 0; i < images[BEFORE].count; i++)
        if (pairs.pairing.partner[BEFORE][i] == UNPAIRED)
            TRY(add_image(difference, &pairs.versions[BEFORE][i], NULL, &changes, err));
    for (size_t i = 0, last = 0; i < images[AFTER].count; i++) {
        size_t partner = pairs.pairing.partner[AFTER][i];
        const struct version *before =
            partner == UNPAIRED ? NULL : &pairs.versions[BEFORE][partner];
        TRY(add_image(difference, before, &pairs.versions[AFTER][i], &changes, err));
        file->metadata |= before && partner < last ? OFFKIT_METADATA_ORDER : 0;
        last = before ? partner : last;
    }
    FOR_EACH (change, changes) {
        file->metadata |= change->metadata;
        file->change = MAX_OF(file->change, MIN_OF(change->change, OFFKIT_CHANGE_CHANGED));
    }
    file->images = changes.items;
    file->image_count = changes.count;
    return OFFKIT_OK;
}

static const offkit_error *first_problem(const offkit_file *file)
{
    return file && file->problems.count ? file->problems.items : NULL;
}

/* What cannot be read might be what differs. */
static offkit_status check_readable(const offkit_file *file, offkit_error *err)
{
    const offkit_error *problem = first_problem(file);
    return problem ? failure(err, problem->status, "%s", problem->message) : OFFKIT_OK;
}

static offkit_status check_sound(const offkit_file *file, offkit_error *err)
{
    FOR_EACH (problem, file->problems)
        if (problem->status != OFFKIT_ABSENT && problem->status != OFFKIT_UNSUPPORTED)
            return failure(err, problem->status, "%s", problem->message);
    return OFFKIT_OK;
}

static const char *path_of(struct difference *difference, const offkit_file *file)
{
    return file ? arena_strdup(&difference->arena, file->input->name) : NULL;
}

/* Either file may be NULL. */
static offkit_status compare_files(struct difference *difference, const offkit_file *before,
                                   const offkit_file *after, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_images images[2];
    TRY(choose_images(difference, &arena, before, BEFORE, &images[BEFORE], err));
    TRY(choose_images(difference, &arena, after, AFTER, &images[AFTER], err));
    bool has_images = images[BEFORE].count || images[AFTER].count;
    if (!has_images && !first_problem(before) && !first_problem(after))
        return OFFKIT_OK;
    if (before && after && files_equal(before, after, difference->options.jobs))
        return check_sound(before, err);
    TRY(check_readable(before, err));
    TRY(check_readable(after, err));

    offkit_file_change file = {.before = path_of(difference, before),
                               .after = path_of(difference, after)};
    TRY(compare_images(difference, images, &file, err));
    if (!before || !after)
        file.change = before ? OFFKIT_CHANGE_REMOVED : OFFKIT_CHANGE_ADDED;
    else if (!file.change && !file.metadata && !difference->selector.kernel &&
             images[BEFORE].count >= before->images.count &&
             images[AFTER].count >= after->images.count)
        file.metadata = OFFKIT_METADATA_HOST;
    if (!file.change && file.metadata)
        file.change = OFFKIT_CHANGE_METADATA;
    NEED(!file.change || PUSH(&difference->arena, &difference->files, file));
    NEED(!difference->arena.failed);
    return OFFKIT_OK;
}

static void close_file(offkit_file **file)
{
    offkit_close(*file);
}

static offkit_status compare_paths(struct difference *difference, const char *before,
                                   const char *after, bool in_folder, offkit_error *err)
{
    offkit_open_options options = {sizeof options, .jobs = difference->options.jobs,
                                   .keep_going = in_folder, .allow_other = in_folder};
    CLEANUP(close_file) offkit_file *old = NULL;
    CLEANUP(close_file) offkit_file *new = NULL;
    if (before)
        TRY(offkit_open(before, &options, &old, err));
    if (after)
        TRY(offkit_open(after, &options, &new, err));
    if ((old && !file_is_unsearchable(old)) || (new && !file_is_unsearchable(new)))
        return compare_files(difference, old, new, err);
    if (!old || !new || !files_equal(old, new, options.jobs))
        NEED(PUSH(&difference->arena, &difference->skipped, path_of(difference, new ? new : old)));
    NEED(!difference->arena.failed);
    return OFFKIT_OK;
}

struct folders {
    const char *roots[2];
    offkit_paths paths[2];
    bool ignores_versions;
};

static void folders_free(struct folders *folders)
{
    offkit_free((const void *)folders->paths[BEFORE].items);
    offkit_free((const void *)folders->paths[AFTER].items);
}

static uint64_t path_key(const void *context, unsigned side, size_t index)
{
    const struct folders *folders = context;
    const char *root = folders->roots[side];
    size_t length = strlen(root);
    while (length && root[length - 1] == '/')
        length--;
    const char *path = folders->paths[side].items[index] + length;
    path += strspn(path, "/");
    const char *version = folders->ignores_versions ? strstr(path_base(path), ".so.") : NULL;
    return hash_bytes(span_of(path, version ? (size_t)(version - path) + 3 : strlen(path)));
}

static offkit_status compare_trees(struct difference *difference, const char *before,
                                   const char *after, offkit_error *err)
{
    CLEANUP(folders_free) struct folders folders = {{before, after}};
    const offkit_paths *old = &folders.paths[BEFORE], *new = &folders.paths[AFTER];
    TRY(offkit_find_files(before, &folders.paths[BEFORE], err));
    TRY(offkit_find_files(after, &folders.paths[AFTER], err));
    if (old->is_folder != new->is_folder)
        return invalid(err, "%s is a folder and %s is not; give two files or two folders",
                       old->is_folder ? before : after, old->is_folder ? after : before);
    if (!old->is_folder)
        return compare_paths(difference, before, after, false, err);

    struct pairing pairing;
    TRY(pairing_open(&pairing, &difference->arena, old->count, new->count, err));
    TRY(pair_by(&pairing, path_key, &folders, err));
    folders.ignores_versions = true; /* libx.so.1.2 has become libx.so.1.3 */
    TRY(pair_by(&pairing, path_key, &folders, err));
    for (size_t i = 0; i < old->count; i++)
        if (pairing.partner[BEFORE][i] == UNPAIRED)
            TRY(compare_paths(difference, old->items[i], NULL, true, err));
    for (size_t i = 0; i < new->count; i++) {
        size_t partner = pairing.partner[AFTER][i];
        TRY(compare_paths(difference, partner == UNPAIRED ? NULL : old->items[partner],
                          new->items[i], true, err));
    }
    return OFFKIT_OK;
}

static offkit_status begin(struct difference **difference, const offkit_diff_options *options,
                           offkit_error *err)
{
    struct difference *made = *difference = calloc(1, sizeof *made);
    NEED(made);
    TRY(READ_OPTIONS(&made->options, options, err));
    return read_selector(made->options.selector, made->options.jobs, &made->selector, err);
}

static offkit_status conclude(struct difference *difference, offkit_status status,
                              offkit_difference **result)
{
    *result = NULL;
    if (status) {
        offkit_difference_free((offkit_difference *)difference);
        return status;
    }
    offkit_difference *api = *result = &difference->api;
    api->files = difference->files.items;
    api->skipped = difference->skipped.items;
    api->skipped_count = difference->skipped.count;
    api->file_count = difference->files.count;
    FOR_EACH (file, difference->files)
        api->change = MAX_OF(api->change, MIN_OF(file->change, OFFKIT_CHANGE_CHANGED));
    return OFFKIT_OK;
}

offkit_status offkit_diff_paths(const char *before, const char *after,
                                const offkit_diff_options *options, offkit_difference **result,
                                offkit_error *err)
{
    struct difference *difference;
    offkit_status status = begin(&difference, options, err);
    return conclude(difference, status ? status : compare_trees(difference, before, after, err),
                    result);
}

offkit_status offkit_diff(const offkit_file *before, const offkit_file *after,
                          const offkit_diff_options *options, offkit_difference **result,
                          offkit_error *err)
{
    struct difference *difference;
    offkit_status status = begin(&difference, options, err);
    return conclude(difference, status ? status : compare_files(difference, before, after, err),
                    result);
}

void offkit_difference_free(offkit_difference *difference)
{
    if (difference)
        arena_free(&((struct difference *)difference)->arena);
    free(difference);
}

const char *offkit_change_name(offkit_change change)
{
    static const char *const names[] = {"none", "metadata", "changed", "added", "removed"};
    return (size_t)change < COUNT_OF(names) ? names[change] : NULL;
}

const char *offkit_metadata_name(offkit_metadata bit)
{
    static const char *const names[] = {"compression", "label", "member", "build", "order", "host"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (bit == 1U << i)
            return names[i];
    return NULL;
}

const char *offkit_part_kind_name(offkit_part_kind kind)
{
    static const char *const names[] = {"kernel", "function", "variable", "other"};
    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}
