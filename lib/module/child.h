/* Work in other processes: programs, and code that may abort or crash, as LLVM does on bad input.
 * Any number of threads may do this at once. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Runs in the child. What it appends to `result` reaches the parent; nothing else does. */
typedef offkit_status child_task(const void *context, struct buffer *result, offkit_error *err);

/* Runs `task` in a copy of this process. What it prints is appended to `printed`, which may be
 * NULL. If it dies, the status is OFFKIT_MALFORMED and the message has `who` and its last words. */
offkit_status child_call(struct arena *arena, const char *who, child_task *task,
                         const void *context, span *result, struct buffer *printed,
                         offkit_error *err);

/* Runs a program, given by its path, with no shell and no input. `argv` ends with NULL. What it
 * prints is appended to `printed`. If it fails, the status is OFFKIT_INVALID. */
offkit_status child_run(const char *const *argv, struct buffer *printed, offkit_error *err);
