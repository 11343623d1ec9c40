// One of each kind of kernel and variable. SCALE and TABLE_SIZE let tests make variants.
#ifndef SCALE
#define SCALE 2
#endif
#ifndef TABLE_SIZE
#define TABLE_SIZE 4
#endif

__device__ int counter = 3;
__constant__ float table[TABLE_SIZE] = {1, 2, 3, 4};
__managed__ int shared_total = 7;

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

namespace math {
template <class T> __global__ void scale(T *data)
{
    __shared__ T tile[64];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[63 - threadIdx.x] * SCALE;
}
template __global__ void scale<float>(float *);
template __global__ void scale<double>(double *);
} // namespace math

__global__ void tally(int *sum)
{
    *sum = counter++ + (int)table[1] + shared_total++;
}

__global__ void tally(long *sum)
{
    *sum = counter;
}
