/* Uses every part of launch.h on cpu-kernels.c, wrapped as k.o. Valid C and C++. */
#include "k.h"

#include <assert.h>
#include <stdio.h>

static int device;
#define OFFKIT_DEVICE device
#include <offkit/launch.h>

static int count(void)
{
    int result = -1;
    assert(offkit_launch(k_count, 0, 0, OFFKIT_OUT(&result, sizeof result)) == 0);
    return result;
}

int main(void)
{
    char a = 1;
    short b = -2;
    float c = 0.25F;
    double d = 1e10, sum = 0, first = 100, too_many[5] = {0};
    long e = -5;
    int f = 6, value = 7, copy = 0;
    unsigned g = 4000000000U;

    assert(count() == 41 && count() == 42);
    device = 1;
    assert(count() == 41);
    assert(offkit_copy_to(k_counter, &value, sizeof value) == 0 && count() == 8);
    assert(offkit_launch(k_reset, 1, 1) == 0 && count() == 1);
    device = 0;
    assert(offkit_copy_from(&value, k_counter, sizeof value) == 0 && value == 42);

    assert(offkit_copy_to(k_table, &first, sizeof first) == 0);
    assert(offkit_launch(k_mix, 1, 1, OFFKIT_VALUE(a), OFFKIT_VALUE(b), OFFKIT_VALUE(c),
                         OFFKIT_VALUE(d), OFFKIT_VALUE(e), OFFKIT_VALUE(f), OFFKIT_VALUE(g),
                         OFFKIT_OUT(&sum, sizeof sum)) == 0);
    assert(offkit_launch(k_getpid, 1, 1, OFFKIT_IN(&value, sizeof value),
                         OFFKIT_OUT(&copy, sizeof copy)) == 0);

    assert(offkit_copy_to(k_table, too_many, sizeof too_many) == -1);
    assert(offkit_launch(k_count, 1, 1, OFFKIT_VALUE(too_many)) == -1);
    printf("%.2f %d\n", sum, copy);
    return 0;
}
