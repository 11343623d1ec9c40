#include "module/budget.h"

#include "support/macros.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static uint64_t data_in_use(void)
{
    enum { DATA_FIELD = 5 };
    char text[256] = "", *at = text;
    uint64_t pages = 0;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return UINT64_MAX / 2;
    (void)!fgets(text, sizeof text, file);
    fclose(file);
    for (int field = 0; field <= DATA_FIELD; field++)
        pages = strtoull(at, &at, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Returns the limit that there was. */
static struct rlimit tighten(int resource, uint64_t most)
{
    struct rlimit old = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit((unsigned)resource, &old);
    setrlimit((unsigned)resource, &(struct rlimit){MIN_OF(most, old.rlim_cur), old.rlim_max});
    return old;
}

struct budget budget_start(size_t input_size)
{
    uint64_t seconds = (uint64_t)(clock() / CLOCKS_PER_SEC) + 10 + input_size / (256 * KIB);
    return (struct budget){tighten(RLIMIT_CPU, seconds),
                           tighten(RLIMIT_DATA, data_in_use() + 256 * MIB + 200 * input_size)};
}

void budget_end(const struct budget *budget)
{
    setrlimit(RLIMIT_CPU, &budget->time);
    setrlimit(RLIMIT_DATA, &budget->memory);
}
