// As much of HIP as clang needs to compile kernels without ROCm's headers.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define __managed__ __attribute__((managed))

struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long,
                               struct ihipStream_t *);

template <class T, int Dimensions> struct __attribute__((device_builtin_surface_type)) surface {
    int unused;
};
template <class T, int Dimensions, int Normalized>
struct __attribute__((device_builtin_texture_type)) texture {
    int unused;
};
