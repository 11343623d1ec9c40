#include "k.h"

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(hipError_t error)
{
    if (error != hipSuccess) {
        fprintf(stderr, "cannot run: %s\n", hipGetErrorString(error));
        exit(1);
    }
}

int main(void)
{
    int n = 4;
    float a = 2, *x, *y;
    check(hipHostMalloc((void **)&x, 4 * sizeof *x, 0));
    check(hipHostMalloc((void **)&y, 4 * sizeof *y, 0));
    for (int i = 0; i < n; i++) {
        x[i] = (float)i + 1;
        y[i] = 10 * x[i];
    }
    check(hipLaunchKernel(k_saxpy, (dim3){1, 1, 1}, (dim3){4, 1, 1}, (void *[]){&n, &a, &x, &y}, 0,
                          NULL));
    check(hipDeviceSynchronize());
    printf("y = %g %g %g %g\n", y[0], y[1], y[2], y[3]);
    return 0;
}
