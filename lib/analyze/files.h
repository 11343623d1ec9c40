/* What checking, measuring and comparing files have in common. */
#pragma once

#include "host/file.h"

/* Whether all that is known of a file is that offkit cannot search its host format. A folder of
 * Python packages, for one, may have programs for macOS in it. */
bool file_is_unsearchable(const offkit_file *file);
/* A copy of the caller's selector, which may be NULL, that uses the operation's threads. */
offkit_status read_selector(const offkit_selector *given, unsigned jobs, offkit_selector *selector,
                            offkit_error *err);
/* Like offkit_select(), with a result that lives in the arena. */
offkit_status select_in_arena(struct arena *arena, offkit_images images,
                              const offkit_selector *selector, offkit_images *selected,
                              offkit_error *err);
