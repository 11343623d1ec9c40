/* Listing the files of a directory tree. */
#include "base/error.h"
#include "base/map.h"

#include <errno.h>
#include <fts.h>
#include <offkit/file.h>
#include <stdlib.h>
#include <sys/stat.h>

struct finding {
    struct arena arena;
    struct map linked; /* the files with several names that have been seen */
    struct buffer names;
    size_t count;
};

static void finding_free(struct finding *finding)
{
    arena_free(&finding->arena);
    buffer_free(&finding->names);
}

static void add_name(struct finding *finding, const char *path)
{
    buffer_append(&finding->names, path, strlen(path) + 1);
    finding->count++;
}

static offkit_status add_file(struct finding *finding, const FTSENT *file, offkit_error *err)
{
    const struct stat *status = file->fts_statp;
    if (status->st_nlink > 1) {
        const char *key = arena_printf(&finding->arena, "%jx:%jx", (uintmax_t)status->st_dev,
                                       (uintmax_t)status->st_ino);
        size_t *seen = key ? map_at(&finding->arena, &finding->linked, span_of_string(key)) : NULL;
        NEED(seen);
        if (*seen != MAP_MISSING)
            return OFFKIT_OK;
        *seen = 0;
    }
    add_name(finding, file->fts_path);
    return OFFKIT_OK;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(void *walk)
{
    fts_close(walk);
}

static offkit_status walk_folder(struct finding *finding, const char *path, offkit_error *err)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         compare_names);
    NEED(walk && arena_defer(&finding->arena, close_walk, walk));
    for (const FTSENT *entry; errno = 0, (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            errno = entry->fts_errno;
            return fail_system(err, "%s: cannot read", entry->fts_path);
        }
        if (entry->fts_info == FTS_F)
            TRY(add_file(finding, entry, err));
    }
    return errno ? fail_system(err, "%s: cannot read", path) : OFFKIT_OK;
}

offkit_status offkit_find_files(const char *path, offkit_paths *paths, offkit_error *err)
{
    CLEANUP(finding_free) struct finding finding = {0};
    struct stat status;
    *paths = (offkit_paths){.is_folder = strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
                                         S_ISDIR(status.st_mode)};
    if (paths->is_folder)
        TRY(walk_folder(&finding, path, err));
    else
        add_name(&finding, path);
    NEED(!finding.names.failed);

    /* One allocation: the pointers, then the text. */
    const char **items = malloc(finding.count * sizeof *items + finding.names.size + 1);
    NEED(items);
    char *text = (char *)(items + finding.count);
    for (size_t i = 0, offset = 0; i < finding.count; i++) {
        items[i] = text + offset;
        offset =
            (size_t)(stpcpy(text + offset, (const char *)finding.names.data + offset) + 1 - text);
    }
    paths->items = items;
    paths->count = finding.count;
    return OFFKIT_OK;
}
