#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_HELD = 4096 };

struct folder_file {
    offkit_output result; /* its path is the final one */
    struct output output;
    const char *staged_path;
    bool is_staged;
};

/* Takes at most half of the process's descriptors. */
static size_t reserve_descriptors(size_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t count = (size_t)MIN_OF(MIN_OF(wanted, (size_t)MOST_HELD), limit.rlim_cur / 2);
    /* Grow the descriptor table now: once threads share it, each doubling stalls for milliseconds.
     */
    CLEANUP(close_descriptor) int root = open("/", O_PATH | O_CLOEXEC);
    int highest = fcntl(root, F_DUPFD_CLOEXEC, (int)count + 32);
    close_descriptor(&highest);
    return count;
}

static offkit_status make_staging(struct folder *folder, offkit_error *err)
{
    if (!folder->has_staging && mkdir(folder->staging, 0777))
        return fail_system(err, "%s: cannot write", folder->path);
    folder->has_staging = true;
    return OFFKIT_OK;
}

static const char *keep(struct arena *arena, char *string)
{
    return string && arena_defer(arena, free, string) ? string : NULL;
}

offkit_status folder_open(struct folder *folder, struct arena *arena, const char *path,
                          const char *const *names, size_t count, offkit_error *err)
{
    struct stat existing;
    *folder = (struct folder){.path = path, .existed = stat(path, &existing) == 0};
    if (folder->existed && !S_ISDIR(existing.st_mode))
        return invalid(err, "%s: exists and is not a folder", path);
    NEED(folder->home = folder->existed ? path : keep(arena, parent_folder(path)));
    NEED(folder->staging = keep(arena, temporary_name(folder->home)));
    NEED(folder->files = NEW(arena, struct folder_file, count));
    for (; folder->count < count; folder->count++) {
        struct folder_file *file = &folder->files[folder->count];
        NEED(file->result.path = arena_printf(arena, "%s/%s", path, names[folder->count]));
        NEED(file->staged_path =
                 arena_printf(arena, "%s/%s", folder->staging, names[folder->count]));
        if (folder->existed && lstat(file->result.path, &existing) == 0 &&
            S_ISDIR(existing.st_mode))
            return invalid(err, "%s: is a folder, and cannot be replaced", file->result.path);
    }
    folder->held_count = reserve_descriptors(count);
    return folder->held_count < count ? make_staging(folder, err) : OFFKIT_OK;
}

static offkit_status stage(struct folder_file *file, offkit_error *err)
{
    if (!file->is_staged)
        TRY(output_publish(&file->output, file->staged_path, err));
    file->is_staged = true;
    return OFFKIT_OK;
}

offkit_status folder_write(struct folder *folder, size_t index, const struct rope *rope,
                           offkit_error *err)
{
    struct folder_file *file = &folder->files[index];
    TRY(output_open_in(&file->output, folder->home, &file->result, err));
    TRY(output_write(&file->output, rope, err));
    return index < folder->held_count ? output_flush(&file->output, err) : stage(file, err);
}

offkit_status folder_commit(struct folder *folder, offkit_error *err)
{
    TRY(make_staging(folder, err));
    for (size_t i = 0; i < folder->count; i++)
        TRY(stage(&folder->files[i], err));
    if (!folder->existed) {
        if (rename(folder->staging, folder->path))
            return fail_system(err, "%s: cannot write", folder->path);
        *folder = (struct folder){0};
    }
    for (size_t i = 0; i < folder->count; i++) {
        struct folder_file *file = &folder->files[i];
        if (rename(file->staged_path, file->result.path))
            return fail_system(err, "%s: cannot write", file->result.path);
        file->is_staged = false;
    }
    return OFFKIT_OK;
}

void folder_discard(struct folder *folder)
{
    for (size_t i = 0; i < folder->count; i++) {
        output_discard(&folder->files[i].output);
        if (folder->files[i].is_staged)
            unlink(folder->files[i].staged_path);
    }
    if (folder->has_staging)
        rmdir(folder->staging);
    *folder = (struct folder){0};
}
