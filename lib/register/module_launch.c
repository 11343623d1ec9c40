/* Launching a kernel of a registered module, the same way on every runtime. */
#include "register/module.h"

/* CUDART and HIP agree on all of these but their names' first letters. */
struct dim3 {
    unsigned x, y, z;
};
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };

struct gpu_calls {
    int (*allocate)(void **, size_t);
    int (*release)(void *);
    int (*copy)(void *, const void *, size_t, int);
    int (*launch)(const void *, struct dim3, struct dim3, void **, size_t, void *);
    int (*synchronize)(void *);
    const char *(*explain)(int);
};

static offkit_status find_gpu_calls(const offkit_module *module, struct gpu_calls *calls,
                                    offkit_error *err)
{
    static const char *const names[][6] = {
        {"cudaMalloc", "cudaFree", "cudaMemcpy", "cudaLaunchKernel", "cudaStreamSynchronize",
         "cudaGetErrorString"},
        {"hipMalloc", "hipFree", "hipMemcpy", "hipLaunchKernel", "hipStreamSynchronize",
         "hipGetErrorString"},
    };
    stub_function found[COUNT_OF(names[0])];
    _Static_assert(sizeof found == sizeof *calls, "a name for each call");
    for (size_t i = 0; i < COUNT_OF(found); i++)
        TRY(module_function(module, names[module->runtime == OFFKIT_RUNTIME_HIP][i], &found[i],
                            err));
    memcpy(calls, (void *)found, sizeof found);
    return OFFKIT_OK;
}

static struct dim3 dim3_of(const uint32_t sizes[3])
{
    return (struct dim3){MAX_OF(sizes[0], 1), MAX_OF(sizes[1], 1), MAX_OF(sizes[2], 1)};
}

/* Returns the runtime's first error code. `buffers` receives the device's copies. */
static int run_on_gpu(const struct gpu_calls *calls, const void *kernel,
                      const offkit_launch_options *options, const offkit_argument *arguments,
                      size_t count, void **buffers)
{
    void *values[OFFKIT_MOST_ARGUMENTS + 1] = {0};
    int code = 0;
    for (size_t i = 0; !code && i < count; i++) {
        const offkit_argument *argument = &arguments[i];
        values[i] =
            argument->passing == OFFKIT_PASS_VALUE ? (void *)argument->data : (void *)&buffers[i];
        if (argument->passing != OFFKIT_PASS_VALUE)
            code = calls->allocate(&buffers[i], argument->size);
        if (!code && (argument->passing & OFFKIT_PASS_IN))
            code = calls->copy(buffers[i], argument->data, argument->size, HOST_TO_DEVICE);
    }
    if (!code)
        code = calls->launch(kernel, dim3_of(options->grid), dim3_of(options->block), values,
                             options->shared_bytes, NULL);
    if (!code)
        code = calls->synchronize(NULL);
    for (size_t i = 0; !code && i < count; i++)
        if (arguments[i].passing & OFFKIT_PASS_OUT)
            code = calls->copy((void *)arguments[i].data, buffers[i], arguments[i].size,
                               DEVICE_TO_HOST);
    return code;
}

static offkit_status launch_on_gpu(const offkit_module *module, const void *kernel,
                                   const offkit_launch_options *options,
                                   const offkit_argument *arguments, size_t count,
                                   offkit_error *err)
{
    struct gpu_calls calls;
    void *buffers[OFFKIT_MOST_ARGUMENTS] = {0};
    TRY(find_gpu_calls(module, &calls, err));
    int code = run_on_gpu(&calls, kernel, options, arguments, count, buffers);
    for (size_t i = 0; i < count; i++)
        if (buffers[i])
            calls.release(buffers[i]);
    if (code)
        return failure(err, OFFKIT_SYSTEM, "the %s runtime cannot launch the kernel: %s (%d)",
                       offkit_runtime_name(module->runtime), calls.explain(code), code);
    return OFFKIT_OK;
}

static offkit_status launch_on_openmp(const offkit_module *module, const void *kernel,
                                      const offkit_launch_options *options,
                                      const offkit_argument *arguments, size_t count,
                                      offkit_error *err)
{
    stub_function launcher;
    TRY(module_function(module, "__tgt_target_kernel", &launcher, err));
    for (size_t i = 0; i < count; i++)
        if (arguments[i].passing == OFFKIT_PASS_VALUE && arguments[i].size > sizeof(void *))
            return invalid(
                err, "argument %zu is larger than a pointer; OpenMP takes it only as a buffer", i);
    /* The runtime chooses sizes only for a region. For another kernel, a GPU is given the 0. */
    uint32_t least = module->has_regions ? 0 : 1;
    pthread_rwlock_rdlock(&registration_lock);
    int failed = offkit_launch_with_((offkit_launcher_ *)launcher, (int)module->llvm, -1, kernel,
                                     MAX_OF(options->grid[0], least),
                                     MAX_OF(options->block[0], least), arguments, count);
    pthread_rwlock_unlock(&registration_lock);
    return failed ? failure(err, OFFKIT_SYSTEM, "libomptarget has no device for the kernel")
                  : OFFKIT_OK;
}

offkit_status offkit_module_launch(const offkit_module *module, const void *kernel,
                                   const offkit_launch_options *given,
                                   const offkit_argument *arguments, size_t count,
                                   offkit_error *err)
{
    offkit_launch_options options;
    TRY(READ_OPTIONS(&options, given, err));
    if (count > OFFKIT_MOST_ARGUMENTS)
        return failure(err, OFFKIT_LIMIT,
                       "more than %d arguments; give the handle to the runtime itself",
                       OFFKIT_MOST_ARGUMENTS);
    return module->runtime == OFFKIT_RUNTIME_OPENMP
               ? launch_on_openmp(module, kernel, &options, arguments, count, err)
               : launch_on_gpu(module, kernel, &options, arguments, count, err);
}
