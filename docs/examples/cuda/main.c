/* Plain C: nvcc is needed for the kernel alone. */
#include "k.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "cannot run: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

int main(void)
{
    int n = 4;
    float a = 2, *x, *y;
    check(cudaMallocManaged((void **)&x, 4 * sizeof *x, cudaMemAttachGlobal));
    check(cudaMallocManaged((void **)&y, 4 * sizeof *y, cudaMemAttachGlobal));
    for (int i = 0; i < n; i++) {
        x[i] = (float)i + 1;
        y[i] = 10 * x[i];
    }
    check(cudaLaunchKernel(k_saxpy, (dim3){1, 1, 1}, (dim3){4, 1, 1}, (void *[]){&n, &a, &x, &y}, 0,
                           NULL));
    check(cudaDeviceSynchronize());
    printf("y = %g %g %g %g after %d launch\n", y[0], y[1], y[2], y[3], *(int *)k_launches);
    return 0;
}
