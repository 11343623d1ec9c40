/* Writing a result so that it appears whole or not at all.
 *
 * A file is written with no name (O_TMPFILE) and linked into place when complete, so not even
 * SIGKILL leaves a piece of it behind. */
#pragma once

#include "base/rope.h"

struct output {
    offkit_output *result;
    bool is_open;
    int descriptor;
    char *destination;     /* where the file will be published; NULL for a stream or memory */
    char *temporary;       /* its name until then, on a file system that needs one */
    struct buffer pending; /* small pieces not yet written; for memory, everything */
    uint64_t size;
};

/* Declare as `CLEANUP(output_discard) struct output out = {0}`. */
offkit_status output_open(struct output *out, offkit_output *result, offkit_error *err);
offkit_status output_write(struct output *out, const struct rope *rope, offkit_error *err);
/* Gives a file these permission bits in place of the default. */
offkit_status output_set_mode(struct output *out, mode_t mode, offkit_error *err);
/* For outputs that belong together: does all that can fail for lack of space or memory. */
offkit_status output_prepare(struct output *out, offkit_error *err);
offkit_status output_commit(struct output *out, offkit_error *err);
void output_discard(struct output *out);

/* All of the above, for one rope. */
offkit_status output_rope(offkit_output *result, const struct rope *rope, offkit_error *err);

/* For files that are published elsewhere than they are written; see folder.h. */
offkit_status output_open_in(struct output *out, const char *folder, offkit_output *result,
                             offkit_error *err);
/* Writes what is pending and releases the memory that held it. */
offkit_status output_flush(struct output *out, offkit_error *err);
offkit_status output_publish(struct output *out, const char *path, offkit_error *err);
/* A hidden name in `folder` that nothing has yet. The caller frees it. */
char *temporary_name(const char *folder);
/* The folder that holds `path`. The caller frees it. */
char *parent_folder(const char *path);
void free_string(char **string);
