/* A folder for the files that linkers insist on. It goes away even if the process is killed. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Gives the path, with a slash at its end. The folder lasts as long as the arena. */
offkit_status scratch_open(struct arena *arena, const char **folder, offkit_error *err);
