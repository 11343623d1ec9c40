/* A file's bytes in memory. No descriptor stays open, so any number of inputs can be held. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <sys/stat.h>

struct input {
    const char *name; /* for messages; a path if `on_disk` */
    span bytes;
    bool on_disk, mapped; /* standard input may be mapped, but is not on disk */
    struct stat status;   /* if either is true */
};

/* "-" is standard input. The result lives as long as the arena. */
offkit_status input_open(struct arena *arena, const char *path, const struct input **input,
                         offkit_error *err);
/* For a path that came from another input: it is taken from that input's folder, and must be a
 * regular file, since a pipe or a device could block for ever. */
offkit_status input_open_beside(struct arena *arena, const struct input *referrer, const char *path,
                                const struct input **input, offkit_error *err);
/* Borrows `bytes`. NULL when memory runs out. */
const struct input *input_of_memory(struct arena *arena, const char *name, span bytes);

/* A new descriptor for the same file, or -1 if it is not mapped or no longer has that name. */
int input_reopen(const struct input *input);
/* Maps the whole pages of `part` over those at `address`, and gives their size: 0 unless both
 * begin a page and the file can be reopened. */
offkit_status input_map_again(const struct input *input, span part, void *address, size_t *mapped,
                              offkit_error *err);
/* Fails if a mapped file has been written to since it was opened. */
offkit_status input_check_unchanged(const struct input *input, offkit_error *err);
/* Gives back the pages of a part that has been read, to keep the resident size flat. */
void input_release(const struct input *input, span part);

void close_descriptor(int *descriptor);
