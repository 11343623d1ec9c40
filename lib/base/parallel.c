#include "base/parallel.h"

#include "support/macros.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MAX_WORKERS = 256 };

struct team {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_uint workers;
    pthread_mutex_t lock; /* guards the rest */
    size_t failed_index;
    offkit_error error;
};

unsigned parallel_workers(unsigned jobs, size_t tasks)
{
    cpu_set_t cores;
    if (tasks <= 1)
        return 1;
    if (!jobs)
        jobs =
            sched_getaffinity(0, sizeof cores, &cores) ? MAX_WORKERS : (unsigned)CPU_COUNT(&cores);
    return (unsigned)MIN_OF(MIN_OF(jobs, (unsigned)MAX_WORKERS), tasks);
}

static void *work(void *argument)
{
    struct team *team = argument;
    unsigned worker = atomic_fetch_add(&team->workers, 1);
    offkit_error error = {0};
    for (size_t index; (index = atomic_fetch_add(&team->next, 1)) < team->count;) {
        error.status = team->task(team->context, index, worker, &error);
        if (!error.status)
            continue;
        atomic_store(&team->next, team->count);
        pthread_mutex_lock(&team->lock);
        if (index < team->failed_index) {
            team->failed_index = index;
            team->error = error;
        }
        pthread_mutex_unlock(&team->lock);
    }
    return NULL;
}

offkit_status parallel_for(unsigned jobs, size_t count, parallel_task *task, void *context,
                           offkit_error *err)
{
    struct team team = {.task = task,
                        .context = context,
                        .count = count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .failed_index = SIZE_MAX};
    pthread_t helpers[MAX_WORKERS];
    unsigned wanted = parallel_workers(jobs, count) - 1, started = 0;
    /* The calling thread works too, so the job gets done however few threads start. */
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &team) == 0)
        started++;
    work(&team);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (team.error.status && err)
        *err = team.error;
    return team.error.status;
}
