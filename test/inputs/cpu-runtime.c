/* Calls the runtime's loops with the chunks and types that no compiler passes yet, and checks that
 * clang's own ordered loops still work beside it. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

enum { MOST = 50 };
struct tally {
    int hits[MOST], owner[MOST];
};

static void body_4(int32_t i, void *shared)
{
    struct tally *tally = shared;
#pragma omp atomic
    tally->hits[i]++;
    tally->owner[i] = omp_get_thread_num();
}

static void body_8(int64_t i, void *shared)
{
    body_4((int32_t)i, shared);
}

void __kmpc_for_static_loop_4(void *, void (*)(int32_t, void *), void *, int32_t, int32_t, int32_t,
                              int8_t);
void __kmpc_distribute_for_static_loop_8(void *, void (*)(int64_t, void *), void *, int64_t,
                                         int64_t, int64_t, int64_t, int8_t);

static int count_faults(int threads, int trips, int chunk)
{
    struct {
        int32_t numbers[4];
        const char *text;
    } where = {{0, 2}, ";;;0;0;;"};
    struct tally tally = {0};
#pragma omp parallel num_threads(threads)
    {
        __kmpc_for_static_loop_4(&where, body_4, &tally, trips, threads, chunk, 0);
        __kmpc_distribute_for_static_loop_8(&where, body_8, &tally, trips, threads, 3, chunk, 1);
    }
    int faults = 0;
    for (int i = 0; i < MOST; i++)
        faults += tally.hits[i] != (i < trips ? 2 : 0) ||
                  (chunk && i < trips && tally.owner[i] != i / chunk % threads);
    return faults;
}

int main(void)
{
    int faults = 0, next = 0;
    for (int threads = 1; threads <= 4; threads++)
        for (int trips = 0; trips < MOST; trips += 7)
            for (int chunk = 0; chunk < 2 * MOST; chunk = 2 * chunk + 1)
                faults += count_faults(threads, trips, chunk);
#pragma omp parallel for ordered schedule(static, 2) num_threads(3)
    for (int i = 0; i < MOST; i++)
#pragma omp ordered
        faults += next++ != i;
    printf("%d faults\n", faults);
}
