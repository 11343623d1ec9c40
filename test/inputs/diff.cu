// Kernels for CUDA and HIP whose constants land in code, in constant banks and in read-only data.
// Each macro lets a test change one thing.
#ifdef __HIP__
#include "hip.h"
#define LANE __builtin_amdgcn_workitem_id_x()
#else
#include <stdio.h>
#define LANE threadIdx.x
#endif
#include "diff.h"

#ifdef WITH_ASSERT
#include <assert.h>
#else
#undef assert
#define assert(condition)
#endif

__device__ int counter = INITIAL;

// It comes early, so that it moves all the others.
#ifdef EXTRA
__device__ int spare = 1;
extern "C" __global__ void extra(int *data)
{
    *data = spare;
}
#endif

__device__ int *cursor = &counter;
__device__ int zeros[8];
__constant__ float weights[4] = {1, 2, 3, 4};
static __device__ int hits = 5;

__device__ __attribute__((noinline)) float helper(float x)
{
    return x * x * IN_HELPER + counter;
}

extern "C" __global__ void first(float *data)
{
    data[LANE] *= IN_CODE;
    for (int i = 0; i < ROUNDS; i++)
        if (data[i] > 1)
            data[LANE + i] = data[LANE * i] + zeros[i % 8];
}

extern "C" __global__ void wide(double *data)
{
    data[LANE] = data[LANE] * WIDE + 0.123456789;
}

extern "C" __global__ void lookup(int *data)
{
    static const int table[] = {3, 1, 4, 1, 5, 9, 2, 6, IN_TABLE, 3, 5, 8, 9, 7, 9, 3, MORE_TABLE};
    data[LANE] = table[data[LANE] & 63];
}

extern "C" __global__ void caller(float *data)
{
    data[LANE] = helper(data[LANE]) + weights[LANE & 3];
}

extern "C" __global__ void last(int *data)
{
    const int table[] = {2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, 0, 4, 5};
    for (int i = 0; i < data[0]; i++)
        data[LANE + i] = table[data[i] & 15] + *cursor + hits++ + zeros[i & 7];
}

namespace {
__global__ void hidden(int *data)
{
    *data = hits + IN_HIDDEN;
#ifndef __HIP__
    printf("%d\n", *data);
#endif
}
} // namespace

static __global__ void internal(int *data)
{
    assert(data[1]);
    *data = ++hits;
}

void *kernels[] = {(void *)hidden, (void *)internal};
