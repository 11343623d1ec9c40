/* The OpenMP counterpart of diff.cu. */
#include "diff.h"

#pragma omp declare target
int counter = INITIAL;
int *cursor = &counter;
int zeros[8];
static int hits = 5;

__attribute__((noinline)) static float helper(float x)
{
    return x * x * IN_HELPER + (float)counter;
}
#pragma omp end declare target

void first(float *data)
{
#pragma omp target map(data[ : 64])
    {
        data[0] *= IN_CODE;
        for (int i = 0; i < ROUNDS; i++)
            if (data[i] > 1)
                data[i + 1] = data[2 * i] + (float)zeros[i % 8];
    }
}

void wide(double *data)
{
#pragma omp target map(data[ : 64])
    data[0] = data[0] * WIDE + 0.123456789;
}

void lookup(int *data)
{
#pragma omp target map(data[ : 64])
    {
        const int table[] = {3, 1, 4, 1, 5, 9, 2, 6, IN_TABLE, 3, 5, 8, 9, 7, 9, 3, MORE_TABLE};
        data[0] = table[data[0] & 63];
    }
}

void caller(float *data)
{
#pragma omp target map(data[ : 64])
    data[0] = helper(data[0]);
}

void last(int *data, double *sum)
{
#pragma omp target map(data[ : 64], sum[ : 1])
#pragma omp parallel for
    for (int i = 1; i < data[0]; i++) {
        const int table[] = {2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, 0, 4, 5};
        data[i] = table[data[i] & 15] + *cursor + hits++ + zeros[i & 7];
        *sum *= IN_LOOP;
    }
}

int main(void)
{
    return 0;
}
