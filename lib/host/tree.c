/* Walking a directory tree, and listing its files. glibc's fts crashes when memory runs out. */
#include "host/tree.h"

#include "base/error.h"
#include "support/text.h"

#include <dirent.h>
#include <offkit/file.h>
#include <stdlib.h>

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

size_t *map_at_file(struct arena *arena, struct map *map, const struct stat *status)
{
    const char *key =
        arena_printf(arena, "%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    return key ? map_at(arena, map, span_of_string(key)) : NULL;
}

static offkit_status add_file(void *context, const char *path, const struct stat *status,
                              offkit_error *err)
{
    struct finding *finding = context;
    if (!S_ISREG(status->st_mode))
        return OFFKIT_OK;
    if (status->st_nlink > 1) {
        size_t *seen = map_at_file(&finding->arena, &finding->linked, status);
        NEED(seen);
        if (*seen != MAP_MISSING)
            return OFFKIT_OK;
        *seen = 0;
    }
    add_name(finding, path);
    return OFFKIT_OK;
}

struct listing {
    struct dirent **items;
    size_t count;
};

static void listing_free(struct listing *listing)
{
    FOR_EACH (entry, *listing)
        free(*entry);
    free((void *)listing->items);
}

static int is_child(const struct dirent *entry)
{
    return !same_text(entry->d_name, ".") && !same_text(entry->d_name, "..");
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* The longest path that the system takes bounds the depth. */
offkit_status walk_folder(const char *folder, tree_visitor *visit, void *context, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, is_child, compare_names);
    if (count < 0)
        return fail_system(err, "%s: cannot read", folder);
    CLEANUP(listing_free) struct listing listing = {entries, (size_t)count};
    FOR_EACH (entry, listing) {
        struct stat status;
        const char *child = arena_printf(&arena, "%s%s%s", folder,
                                         ends_with(folder, "/") ? "" : "/", (*entry)->d_name);
        NEED(child);
        if (lstat(child, &status))
            return fail_system(err, "%s: cannot read", child);
        TRY(visit(context, child, &status, err));
        if (S_ISDIR(status.st_mode))
            TRY(walk_folder(child, visit, context, err));
    }
    return OFFKIT_OK;
}

offkit_status offkit_find_files(const char *path, offkit_paths *paths, offkit_error *err)
{
    CLEANUP(finding_free) struct finding finding = {0};
    struct stat status;
    *paths = (offkit_paths){.is_folder = strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
                                         S_ISDIR(status.st_mode)};
    if (paths->is_folder)
        TRY(walk_folder(path, add_file, &finding, err));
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
