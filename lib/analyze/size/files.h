/* What measuring and comparing files have in common. */
#pragma once

#include "host/file.h"

/* Whether all that is known of a file is that offkit cannot search its host format. A folder of
 * Python packages, for one, has a few Windows launchers in it. */
bool file_is_foreign(const offkit_file *file);
/* Like offkit_select(), with a result that lives in the arena. */
offkit_status select_in_arena(struct arena *arena, offkit_images images,
                              const offkit_selector *selector, offkit_images *selected,
                              offkit_error *err);
/* The arch, which implies the triple, or else the triple. May be NULL. */
const char *target_label(const offkit_image *image);
