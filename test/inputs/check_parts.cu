// Small translation units, chosen with -DPART=N, for programs whose parts have different targets.
#if PART == 1
__global__ void everywhere(int *x) { *x = 1; }
#elif PART == 2
namespace fast {
__global__ void hopper(float *x) { *x = 2; }
}
extern "C" __global__ void also_hopper(int *x) { *x = 3; }
#elif PART == 3
__device__ int lonely = 4;
#elif PART == 4
int host_only() { return 5; }
#elif PART == 5
extern __device__ int elsewhere(int);
__global__ void caller(int *x) { *x = elsewhere(*x); }
#elif PART == 6
// A cause of "invalid device function": one of the compiler's passes does not see an instance.
#ifdef __HIP__
#include "hip.h"
#endif
namespace v2 {
template <class T> __global__ void fill(T *x) { *x = 6; }
template __global__ void fill<int>(int *);
#if __CUDA_ARCH__ != 750 && !defined(__HIP_DEVICE_COMPILE__)
template __global__ void fill<float>(float *);
#endif
}
#endif
