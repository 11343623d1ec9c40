/* Kernels and variables for the CPU device. STEP and TABLE_SIZE let tests make variants. */
#include <offkit/launch.h>

#ifndef STEP
#define STEP 1
#endif
#ifndef TABLE_SIZE
#define TABLE_SIZE 4
#endif

int counter = 40;
double table[TABLE_SIZE] = {0.5};

OFFKIT_KERNEL(count, (int *, result))
{
    *result = counter += STEP;
}

OFFKIT_KERNEL(reset)
{
    counter = 0;
}

OFFKIT_KERNEL(mix, (char, a), (short, b), (float, c), (double, d), (long, e), (int, f),
              (unsigned, g), (double *, sum))
{
    *sum = a + b + c + d + (double)e + f + g + table[0];
}

/* Its handle must not take the place of libc's function. */
OFFKIT_KERNEL(getpid, (const int *, from), (int *, to))
{
    *to = *from;
}

int not_a_kernel(void)
{
    return counter;
}
