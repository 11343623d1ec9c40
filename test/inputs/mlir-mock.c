/* Goes in front of mock-runtime.c: shows a launch's arguments, and adds the calls that only the gpu
 * dialect makes. It takes the types from CUDA's own header, which so checks their layout. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    __typeof__(cudaLaunchKernel) *launch = dlsym(RTLD_NEXT, "cudaLaunchKernel");
    if (shared)
        printf("Arguments %d %p\n", *(int *)arguments[0], *(void **)arguments[1]);
    return launch(kernel, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments)
{
    const cudaLaunchAttribute *first = config->attrs;
    if (config->numAttrs == 1 && first->id == cudaLaunchAttributeClusterDimension)
        printf("Cluster %u,%u,%u\n", first->val.clusterDim.x, first->val.clusterDim.y,
               first->val.clusterDim.z);
    return cudaLaunchKernel(kernel, config->gridDim, config->blockDim, arguments,
                            config->dynamicSmemBytes, config->stream);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    *stream = cudaStreamPerThread;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return stream == cudaStreamPerThread ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMallocManaged(void **memory, size_t size, unsigned flags)
{
    return flags == cudaMemAttachGlobal ? cudaMalloc(memory, size) : cudaErrorInvalidValue;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind direction,
                            cudaStream_t stream)
{
    printf("MemcpyAsync %zu last=%d\n", size, ((const int *)from)[size / sizeof(int) - 1]);
    memcpy(to, from, size);
    return direction == cudaMemcpyDefault && stream ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream)
{
    for (size_t row = 0; row < height; row++)
        memset((char *)to + row * pitch, byte, width);
    return stream ? cudaSuccess : cudaErrorInvalidValue;
}
