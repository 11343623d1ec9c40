/* What pruning a file and pruning a tree share. */
#pragma once

#include "base/rope.h"

#include <offkit/prune.h>

/* Reads a caller's options, and refuses those that could work for no file. */
offkit_status prune_read_options(const offkit_prune_options *given, offkit_prune_options *options,
                                 offkit_error *err);
/* Lays out the pruned file. The report lives in the rope's arena. */
offkit_status prune_plan(const offkit_file *file, const offkit_prune_options *options,
                         struct rope *out, offkit_pruning *report, offkit_error *err);
/* Puts the rope in the input's place, in one step, with the input's mode and owner. */
offkit_status replace_input(const struct input *input, const struct rope *rope, offkit_error *err);
