/* Walking a directory tree. */
#pragma once

#include "base/map.h"

#include <sys/stat.h>

/* `path` is valid during the call. */
typedef offkit_status tree_visitor(void *context, const char *path, const struct stat *status,
                                   offkit_error *err);

/* Visits all that is under a folder, in the order of names, and each folder before its contents.
 * Symbolic links are not followed. */
offkit_status walk_folder(const char *folder, tree_visitor *visit, void *context,
                          offkit_error *err);
/* Like map_at(), with a key that all the hard links to a file share. */
size_t *map_at_file(struct arena *arena, struct map *map, const struct stat *status);
