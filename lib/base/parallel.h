#pragma once

#include <offkit/base.h>

/* `worker` is below the number of workers, for indexing scratch space that a thread reuses. */
typedef offkit_status parallel_task(void *context, size_t index, unsigned worker,
                                    offkit_error *err);

/* How many threads `tasks` tasks get when the caller allows `jobs` (0: every core). At least 1. */
unsigned parallel_workers(unsigned jobs, size_t tasks);

/* Runs tasks 0 to count-1, starting them in order. After a failure no more are started, and the
 * error is that of the lowest index, so it does not depend on timing. */
offkit_status parallel_for(unsigned jobs, size_t count, parallel_task *task, void *context,
                           offkit_error *err);
