/* A stand-in for libcuda.so under libomptarget's real CUDA plugin, with one GPU of $MOCK_SM. It
 * prints what is loaded and launched. Every kernel adds its second argument to the int `counter`,
 * and stores that through its third. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, NOT_FOUND = 500, MAJOR = 75, MINOR = 76, WARP_SIZE = 10 };

static int counter = 40;

#define DOES(name, parameters, body)                                                               \
    int name parameters                                                                            \
    {                                                                                              \
        body;                                                                                      \
        return 0;                                                                                  \
    }
#define SUCCEEDS(name) DOES(name, (void), )
#define MAKES(name) DOES(name, (void **handle), *handle = &counter)
#define ALLOCATES(name) DOES(name, (void **memory, size_t size), *memory = malloc(size))
#define FREES(name) DOES(name, (void *memory), free(memory))
#define COPIES(name) DOES(name, (void *to, void *from, size_t size), memcpy(to, from, size))
#define GIVES(name, type, value) DOES(name, (type * result), *result = (value))

/* The plugin takes a driver only if it has all of these. */
// clang-format off
SUCCEEDS(cuInit) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxSetLimit) SUCCEEDS(cuCtxEnablePeerAccess)
SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2) SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuDeviceGetUuid)
SUCCEEDS(cuDeviceCanAccessPeer) SUCCEEDS(cuModuleUnload) SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuStreamAddCallback) SUCCEEDS(cuLaunchHostFunc)
SUCCEEDS(cuEventDestroy) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventQuery) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuMemsetD16Async) SUCCEEDS(cuMemsetD32Async)
SUCCEEDS(cuMemsetD2D8Async) SUCCEEDS(cuMemsetD2D16Async) SUCCEEDS(cuMemsetD2D32Async)
SUCCEEDS(cuMemcpyPeerAsync) SUCCEEDS(cuOccupancyMaxPotentialBlockSize)
SUCCEEDS(cuMemAddressReserve) SUCCEEDS(cuMemAddressFree) SUCCEEDS(cuMemUnmap) SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemGetInfo) SUCCEEDS(cuMemCreate) SUCCEEDS(cuMemMap) SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuMemGetAllocationGranularity)
MAKES(cuDevicePrimaryCtxRetain) MAKES(cuStreamCreate) MAKES(cuEventCreate) MAKES(cuModuleGetFunction)
ALLOCATES(cuMemAlloc_v2) ALLOCATES(cuMemAllocHost_v2) ALLOCATES(cuMemAllocManaged) ALLOCATES(cuMemAllocAsync)
FREES(cuMemFree_v2) FREES(cuMemFreeHost) FREES(cuMemFreeAsync)
COPIES(cuMemcpyHtoD_v2) COPIES(cuMemcpyDtoH_v2)
COPIES(cuMemcpyHtoDAsync_v2) COPIES(cuMemcpyDtoHAsync_v2) COPIES(cuMemcpyDtoDAsync_v2)
GIVES(cuDeviceGetCount, int, 1) GIVES(cuDeviceGet, int, 0) GIVES(cuCtxGetDevice, int, 0)
GIVES(cuDeviceGetName, char, 0) GIVES(cuDriverGetVersion, int, 13000)
GIVES(cuDeviceTotalMem_v2, size_t, 1 << 30) GIVES(cuCtxGetLimit, size_t, 1024)
GIVES(cuFuncGetAttribute, int, 1024)
DOES(cuGetErrorString, (int code, const char **text), *text = "refused")
DOES(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *active), *flags = *active = 0)

int cuDeviceGetAttribute(int *value, int attribute)
// clang-format on
{
    int sm = atoi(getenv("MOCK_SM"));
    *value = attribute == MAJOR       ? sm / 10
             : attribute == MINOR     ? sm % 10
             : attribute == WARP_SIZE ? 32
                                      : 1024;
    return 0;
}

int cuModuleLoadDataEx(void **module, const unsigned char *cubin)
{
    enum { ABI_VERSION = 8, FLAGS = 48 };
    printf("sm_%d ", cubin[FLAGS + (cubin[ABI_VERSION] >= 8)]);
    *module = &counter;
    return 0;
}

int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name)
{
    *address = &counter;
    *size = sizeof counter;
    return strcmp(name, "counter") ? NOT_FOUND : 0;
}

int cuFuncGetParamInfo(void *kernel, size_t index, size_t *offset, size_t *size)
{
    *offset = index * (*size = sizeof(void *));
    return index < 3 ? 0 : INVALID_VALUE;
}

int cuLaunchKernel(void *kernel, unsigned x, unsigned y, unsigned z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream,
                   void **pointers, void **extra)
{
    if (!x || !y || !z || !threads_x || !threads_y || !threads_z)
        return INVALID_VALUE;
    void **slots = extra[1];
    printf("%ux%u %zu ", x * y * z, threads_x * threads_y * threads_z, *(size_t *)extra[3]);
    *(int *)slots[2] = counter += (int)(intptr_t)slots[1];
    return 0;
}
