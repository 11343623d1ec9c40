/* When a wrapped object registers and unregisters. */
#include "stub_code.h"

#ifndef STUB_ROOT_IS_DEFINED
extern struct stub_root offkit_root __attribute__((visibility("hidden")));
#endif

/* True if the link or one of the runtime's libraries gives all its functions. */
static int stub_find_runtime(const struct stub_runtime *runtime)
{
    enum { LAZY_AND_GLOBAL = 0x101 };
    int found = !runtime->libraries || runtime->calls[STUB_REGISTER];
    for (char **name = runtime->libraries; !found && *name; name++) {
        void *library =
            STUB_CALL(offkit_root.dlopen, void *, const char *, int)(*name, LAZY_AND_GLOBAL);
        found = library != 0;
        for (stub_size i = 0; found && runtime->call_names[i]; i++) {
            void *function = STUB_CALL(offkit_root.dlsym, void *, void *,
                                       const char *)(library, runtime->call_names[i]);
            __builtin_memcpy((void *)&runtime->calls[i], (void *)&function, sizeof function);
            found = function != 0;
        }
    }
    return found;
}

static void stub_leave(void *runtime)
{
    stub_unregister(&offkit_root, runtime);
}

/* A GPU's driver shuts down from atexit, so we must leave from a later one, as the vendors do. */
static void stub_start(int openmp)
{
    for (stub_size i = 0; i < offkit_root.runtime_count; i++) {
        struct stub_runtime *runtime = &offkit_root.runtimes[i];
        if ((runtime->which == STUB_OPENMP) != openmp || !stub_find_runtime(runtime))
            continue;
        stub_register(&offkit_root, runtime);
        if (!runtime->leaves_last)
            STUB_CALL(offkit_root.at_exit, int, void (*)(void *), void *,
                      void *)(stub_leave, runtime, offkit_root.dso_handle);
    }
}

static void stub_start_openmp(void)
{
    stub_start(1);
}

static void stub_start_gpus(void)
{
    stub_start(0);
}

static void stub_finish(void)
{
    for (stub_size i = 0; i < offkit_root.runtime_count; i++)
        if (offkit_root.runtimes[i].leaves_last)
            stub_leave(&offkit_root.runtimes[i]);
}

/* A program's own constructors have priorities from 101, so 100 is before them all, and after all
 * of its destructors. The static CUDART prepares itself at 150. */
#define STUB_HOOK(array, function)                                                                 \
    __attribute__((used, section(array))) static void (*function##_hook)(void) = function
STUB_HOOK(".init_array.00100", stub_start_openmp);
STUB_HOOK(".init_array.00151", stub_start_gpus);
STUB_HOOK(".fini_array.00100", stub_finish);

/* A wrapped object exports these two, under its prefix, if it needs them. */
__attribute__((used)) static int stub_registered(int which)
{
    for (stub_size i = 0; i < offkit_root.runtime_count; i++)
        if (offkit_root.runtimes[i].which == which)
            return offkit_root.runtimes[i].is_registered;
    return 0;
}

__attribute__((used)) static void *stub_managed(void **pointer)
{
    return stub_managed_address(&offkit_root, pointer);
}
