/* Pruning every file under a folder, in place or into a copy of it.
 *
 * A copy is built under a hidden name and renamed when complete. It has every file, link, mode and
 * time of the original, so that it can stand in for it. */
#include "prune/prune.h"

#include "base/output.h"
#include "host/file.h"
#include "host/tree.h"
#include "support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct entry {
    const char *path;
    const struct stat *status;
};

struct made_folder {
    const char *path;
    struct stat original;
};

struct tree {
    struct arena arena;
    const char *root, *output;
    const char *staging; /* NULL unless a copy is being made */
    offkit_prune_options options;
    offkit_prune_listener *listen;
    void *context;
    struct map first_names;    /* from a file with several names to its place in `written` */
    VEC(const char *) written; /* NULL where nothing was */
    VEC(const char *) made;    /* everything in the copy, parents first */
    VEC(struct made_folder) folders;
    bool has_served, has_refused;
};

static void tree_free(struct tree *tree)
{
    for (size_t i = tree->made.count; i > 0; i--)
        (void)remove(tree->made.items[i - 1]);
    arena_free(&tree->arena);
}

static void close_file(offkit_file **file)
{
    offkit_close(*file);
}

static offkit_status cannot_write(const struct tree *tree, const char *copy, offkit_error *err)
{
    return fail_system(err, "%s%s: cannot write", tree->output, copy + strlen(tree->staging));
}

static bool keep_times(const char *path, const struct stat *original)
{
    struct timespec times[] = {original->st_atim, original->st_mtim};
    return utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static offkit_status write_copy(const struct tree *tree, const struct entry *entry,
                                const char *copy, const struct rope *rope, bool changed,
                                offkit_error *err)
{
    CLEANUP(output_discard) struct output out = {0};
    offkit_output result = {copy};
    TRY(output_open(&out, &result, err));
    TRY(output_write(&out, rope, err));
    TRY(output_set_mode(&out, entry->status->st_mode & 0777, err));
    TRY(output_commit(&out, err));
    /* Python's compiled files are valid only as long as their sources keep their times. */
    return changed || keep_times(copy, entry->status) ? OFFKIT_OK : cannot_write(tree, copy, err);
}

/* A file that cannot be pruned stays as it is, and the listener is told why. */
static offkit_status leave_file(const struct tree *tree, const struct entry *entry,
                                const char *copy, const offkit_error *problem, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    const struct input *input;
    if (problem->status == OFFKIT_SYSTEM || problem->status == OFFKIT_NO_MEMORY)
        return failure(err, problem->status, "%s", problem->message);
    if (copy) {
        TRY(input_open(&arena, entry->path, &input, err));
        rope_payload(&rope, payload_plain(input, input->bytes));
        TRY(write_copy(tree, entry, copy, &rope, false, err));
    }
    if (tree->listen && problem->status != OFFKIT_NO_MATCH)
        tree->listen(tree->context, entry->path, NULL, NULL, problem);
    return OFFKIT_OK;
}

static offkit_status prune_file(struct tree *tree, const struct entry *entry, const char *copy,
                                bool *replaced, offkit_error *err)
{
    CLEANUP(close_file) offkit_file *file = NULL;
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_open_options how = {sizeof how, .jobs = tree->options.jobs, .allow_other = true};
    struct rope rope = {.arena = &arena};
    offkit_pruning report;
    offkit_error problem;
    if (offkit_open(entry->path, &how, &file, &problem) ||
        prune_plan(file, &tree->options, &rope, &report, &problem)) {
        /* A format that cannot be searched may hold no code at all. */
        tree->has_refused |=
            problem.status != OFFKIT_NO_MATCH && (file || problem.status != OFFKIT_UNSUPPORTED);
        return leave_file(tree, entry, copy, &problem, err);
    }
    *replaced = tree->options.in_place && report.changed;
    if (copy)
        TRY(write_copy(tree, entry, copy, &rope, report.changed, err));
    if (*replaced)
        TRY(replace_input(file->input, &rope, err));
    for (size_t i = 0; i < tree->options.gpu_count; i++)
        tree->has_served |= report.served[i] > 0;
    if (tree->listen)
        tree->listen(tree->context, entry->path, file, &report, NULL);
    return OFFKIT_OK;
}

static offkit_status relink(const char *first, const char *path, offkit_error *err)
{
    CLEANUP(free_string) char *folder = parent_folder(path);
    CLEANUP(free_string) char *temporary = folder ? temporary_name(folder) : NULL;
    NEED(temporary);
    if (link(first, temporary) == 0 && rename(temporary, path) == 0)
        return OFFKIT_OK;
    offkit_status status = fail_system(err, "%s: cannot write", path);
    unlink(temporary);
    return status;
}

/* A file with several names is pruned once, and its names stay links to one file. In place, the
 * last of them is by then its only name, so every file is looked up. */
static offkit_status visit_file(struct tree *tree, const struct entry *entry, const char *copy,
                                offkit_error *err)
{
    size_t *seen = map_at_file(&tree->arena, &tree->first_names, entry->status);
    NEED(seen);
    if (*seen != MAP_MISSING) {
        const char *first = tree->written.items[*seen];
        return first ? relink(first, copy ? copy : entry->path, err) : OFFKIT_OK;
    }
    bool replaced = false;
    TRY(prune_file(tree, entry, copy, &replaced, err));
    if (entry->status->st_nlink == 1)
        return OFFKIT_OK;
    NEED(!replaced || (copy = arena_strdup(&tree->arena, entry->path)));
    *seen = tree->written.count;
    NEED(PUSH(&tree->arena, &tree->written, copy));
    return OFFKIT_OK;
}

static offkit_status copy_other(struct tree *tree, const struct entry *entry, const char *copy,
                                offkit_error *err)
{
    const struct stat *status = entry->status;
    char target[PATH_MAX + 1] = "";
    bool made;
    if (S_ISDIR(status->st_mode)) {
        NEED(PUSH(&tree->arena, &tree->folders, (struct made_folder){copy, *status}));
        made = mkdir(copy, 0700) == 0;
    } else if (S_ISLNK(status->st_mode)) {
        made = readlink(entry->path, target, PATH_MAX) > 0 && symlink(target, copy) == 0 &&
               keep_times(copy, status);
    } else {
        made = mknod(copy, status->st_mode, status->st_rdev) == 0;
    }
    return made ? OFFKIT_OK : cannot_write(tree, copy, err);
}

static offkit_status visit(void *context, const char *path, const struct stat *status,
                           offkit_error *err)
{
    struct tree *tree = context;
    struct entry entry = {path, status};
    const char *copy = NULL;
    if (tree->staging) {
        const char *inside = path + strlen(tree->root);
        NEED(copy = arena_printf(&tree->arena, "%s%s%s", tree->staging,
                                 *inside && *inside != '/' ? "/" : "", inside));
        NEED(PUSH(&tree->arena, &tree->made, copy));
    }
    if (S_ISREG(status->st_mode))
        return visit_file(tree, &entry, copy, err);
    return copy ? copy_other(tree, &entry, copy, err) : OFFKIT_OK;
}

static offkit_status walk(struct tree *tree, const struct stat *root, offkit_error *err)
{
    TRY(visit(tree, tree->root, root, err));
    TRY(walk_folder(tree->root, visit, tree, err));
    if (tree->has_served)
        return OFFKIT_OK;
    return tree->has_refused
               ? invalid(err, "%s: no file in it could be pruned for those GPUs", tree->root)
               : failure(err, OFFKIT_NO_MATCH, "%s: no file in it has GPU code", tree->root);
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    size_t names = 0;
    while (folder && names < 3 && readdir(folder))
        names++;
    return folder && closedir(folder) == 0 && names < 3;
}

static offkit_status choose_staging(struct tree *tree, offkit_error *err)
{
    struct stat existing;
    if (lstat(tree->output, &existing) == 0 &&
        !(S_ISDIR(existing.st_mode) && is_empty(tree->output)))
        return invalid(err, "%s: exists; a pruned copy needs a new or empty folder", tree->output);
    CLEANUP(free_string) char *parent = parent_folder(tree->output);
    NEED(parent);
    CLEANUP(free_string) char *home = realpath(parent, NULL);
    if (!home)
        return fail_system(err, "%s: cannot write", tree->output);
    CLEANUP(free_string) char *root = realpath(tree->root, NULL);
    NEED(root);
    size_t length = strlen(root);
    if (starts_with(home, root) && (length == 1 || !home[length] || home[length] == '/'))
        return invalid(err, "%s: is inside %s; put the copy elsewhere", tree->output, tree->root);
    char *staging = temporary_name(home);
    NEED(staging && arena_defer(&tree->arena, free, staging));
    tree->staging = staging;
    return OFFKIT_OK;
}

/* Folders get their modes last, since one may forbid writing. */
static offkit_status publish(struct tree *tree, offkit_error *err)
{
    for (size_t i = tree->folders.count; i > 0; i--) {
        const struct made_folder *folder = &tree->folders.items[i - 1];
        if (chmod(folder->path, folder->original.st_mode & 07777) ||
            !keep_times(folder->path, &folder->original))
            return cannot_write(tree, folder->path, err);
    }
    if (rename(tree->staging, tree->output))
        return cannot_write(tree, tree->staging, err);
    tree->made.count = 0;
    return OFFKIT_OK;
}

offkit_status offkit_prune_tree(const char *folder, const offkit_prune_options *options,
                                const char *output, offkit_prune_listener *listen, void *context,
                                offkit_error *err)
{
    CLEANUP(tree_free) struct tree tree = {
        .root = folder, .output = output, .listen = listen, .context = context};
    struct stat status;
    TRY(prune_read_options(options, &tree.options, err));
    if (stat(folder, &status))
        return fail_system(err, "%s: cannot open", folder);
    if (!S_ISDIR(status.st_mode))
        return invalid(err, "%s: is not a folder", folder);
    if (output && (tree.options.in_place || same_text(output, "-")))
        return invalid(err, "%s: a folder is pruned either in place or into another", folder);
    if (output)
        TRY(choose_staging(&tree, err));
    TRY(walk(&tree, &status, err));
    return output ? publish(&tree, err) : OFFKIT_OK;
}
