/* gpu-module nvidia|amd BLOB: loads it with cuModuleLoad or hipModuleLoad, and runs saxpy. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library;
static int is_amd;

static void *find(const char *nvidia, const char *amd)
{
    void *function = dlsym(library, is_amd ? amd : nvidia);
    if (!function) {
        puts(dlerror());
        exit(1);
    }
    return function;
}

#define CALL(nvidia, amd, types, ...)                                                              \
    if (((int(*) types)find(nvidia, amd))(__VA_ARGS__))                                            \
    return printf("%s failed\n", is_amd ? amd : nvidia)

int main(int argc, char **argv)
{
    float a = 2, data[] = {1, 2, 3, 4, 10, 20, 30, 40}, *x, *y;
    int n = 4;
    void *context, *module, *kernel;
    is_amd = argc == 3 && strcmp(argv[1], "amd") == 0;
    if (argc != 3 || !(library = dlopen(is_amd ? "libamdhip64.so" : "libcuda.so.1", RTLD_NOW)))
        return 2;
    CALL("cuInit", "hipInit", (unsigned), 0);
    if (!is_amd) {
        CALL("cuDevicePrimaryCtxRetain", "", (void **, int), &context, 0);
        CALL("cuCtxSetCurrent", "", (void *), context);
    }
    CALL("cuModuleLoad", "hipModuleLoad", (void **, const char *), &module, argv[2]);
    CALL("cuModuleGetFunction", "hipModuleGetFunction", (void **, void *, const char *), &kernel,
         module, "saxpy");
    CALL("cuMemAlloc_v2", "hipMalloc", (float **, size_t), &x, sizeof data);
    CALL("cuMemcpyHtoD_v2", "hipMemcpyHtoD", (void *, const void *, size_t), x, data, sizeof data);
    y = x + n;
    CALL("cuLaunchKernel", "hipModuleLaunchKernel",
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         kernel, 1, 1, 1, 64, 1, 1, 0, NULL, (void *[]){&n, &a, &x, &y}, NULL);
    CALL("cuMemcpyDtoH_v2", "hipMemcpyDtoH", (void *, const void *, size_t), data, y,
         sizeof data / 2);
    printf("y = %g %g %g %g\n", data[0], data[1], data[2], data[3]);
    return 0;
}
