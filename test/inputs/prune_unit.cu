// A translation unit for CUDA or HIP, with enough device data to fill several pages.
#ifdef __HIP__
#include "hip.h"
#endif
#define PASTE(a, b) a##b
#define NAMED(a, b) PASTE(a, b)

__device__ int NAMED(table_, UNIT)[6000] = {UNIT};

extern "C" __global__ void NAMED(kernel_, UNIT)(int *out)
{
    *out = NAMED(table_, UNIT)[*out];
}
