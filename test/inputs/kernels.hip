// The same kernels and variables as kernels.cu.
#include "hip.h"

#ifndef SCALE
#define SCALE 2
#endif

__device__ int counter = 3;
__constant__ float table[4] = {1, 2, 3, 4};
#ifndef NO_MANAGED
__managed__ int shared_total = 7;
#else
enum { shared_total = 7 };
#endif
#ifdef WITH_TEXTURES
surface<void, 2> canvas;
texture<float, 3, 1> volume;
#endif

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
    if (i < n)
        y[i] += a * x[i];
}

namespace math {
template <class T> __global__ void scale(T *data)
{
    __shared__ T tile[64];
    unsigned i = __builtin_amdgcn_workitem_id_x();
    tile[i] = data[i];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    data[i] = tile[63 - i] * SCALE;
}
template __global__ void scale<float>(float *);
template __global__ void scale<double>(double *);
} // namespace math

__global__ void tally(int *sum)
{
    *sum = counter++ + (int)table[1] + shared_total;
}

__global__ void tally(long *sum)
{
    *sum = counter;
}
