// Two files of a CUDA or HIP program with relocatable device code; MAIN chooses the first.
#include "hip.h"

#ifndef __HIP__
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int cudaConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
#endif

namespace math {
__device__ int scale(int x);
}
extern __device__ int factor;

template <class T> __global__ void fill(T *data)
{
    *data = math::scale(factor);
}

#ifdef MAIN
__constant__ float table[4] = {1, 2, 3, 4};

extern "C" __global__ void apply(int *data)
{
    extern __shared__ int dynamic[];
    *data = math::scale(*data) + (int)table[*data] + dynamic[1];
}
template __global__ void fill<int>(int *);

int main()
{
}
#else
__device__ int factor = 3;
#if defined LANES && defined __gfx90a__
__device__ int lanes[64];
#elif defined LANES
__device__ int lanes[32];
#endif

__device__ int math::scale(int x)
{
    return x * factor;
}
template __global__ void fill<long>(long *);
#endif
