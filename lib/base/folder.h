/* Writing many files so that they appear together or not at all.
 *
 * Files stay unnamed until all are complete. Those past what the process may hold open wait in a
 * hidden folder, which is the only thing that a kill can leave behind. */
#pragma once

#include "base/output.h"

struct folder {
    const char *path;
    const char *home; /* where files are made: `path` if it exists, otherwise its parent */
    const char *staging;
    bool existed, has_staging;
    struct folder_file *files;
    size_t count, held_count;
};

/* Declare as `CLEANUP(folder_discard) struct folder folder = {0}`, after the arena.
 * `names` must be plain file names. */
offkit_status folder_open(struct folder *folder, struct arena *arena, const char *path,
                          const char *const *names, size_t count, offkit_error *err);
/* Writes file number `index`. Threads may write different files at once. */
offkit_status folder_write(struct folder *folder, size_t index, const struct rope *rope,
                           offkit_error *err);
/* In a folder that exists, files of the same names are replaced, in order, and others stay. */
offkit_status folder_commit(struct folder *folder, offkit_error *err);
void folder_discard(struct folder *folder);
