#include "register/runtimes.h"

#include "container/container.h"

const char *const *runtime_calls(offkit_runtime runtime)
{
    static const char *const calls[][8] = {
        [OFFKIT_RUNTIME_OPENMP] = {"__tgt_register_lib", "__tgt_unregister_lib"},
        [OFFKIT_RUNTIME_CUDA] = {"__cudaRegisterFatBinary", "__cudaUnregisterFatBinary",
                                 "__cudaRegisterFunction", "__cudaRegisterVar",
                                 "__cudaRegisterManagedVar", "__cudaRegisterFatBinaryEnd",
                                 "__cudaInitModule"},
        [OFFKIT_RUNTIME_HIP] = {"__hipRegisterFatBinary", "__hipUnregisterFatBinary",
                                "__hipRegisterFunction", "__hipRegisterVar",
                                "__hipRegisterManagedVar", "__hipRegisterSurface",
                                "__hipRegisterTexture"},
    };
    return calls[runtime];
}

const char *const *runtime_libraries(offkit_runtime runtime, unsigned llvm)
{
    static const char *const cuda[] = {"libcudart.so.13", "libcudart.so.12", "libcudart.so", NULL};
    static const char *const hip[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                      "libamdhip64.so", NULL};
    /* Each release has its own entries and launch conventions, so no other will do. */
    static const char *const openmp[][2] = {{"libomptarget.so.19.1"},
                                            {"libomptarget.so.20.1"},
                                            {"libomptarget.so.21.1"},
                                            {"libomptarget.so.22.1"},
                                            {"libomptarget.so.23.1"}};
    _Static_assert(COUNT_OF(openmp) == NEWEST_LLVM - OLDEST_LIBOMPTARGET + 1,
                   "one for each release");
    return runtime == OFFKIT_RUNTIME_CUDA  ? cuda
           : runtime == OFFKIT_RUNTIME_HIP ? hip
                                           : openmp[llvm - OLDEST_LIBOMPTARGET];
}
