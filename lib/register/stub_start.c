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

static void stub_at_exit(void (*function)(void *), void *argument)
{
    STUB_CALL(offkit_root.at_exit, int, void (*)(void *), void *, void *)(function, argument,
                                                                          offkit_root.dso_handle);
}

/* The public start of the dynamic loader's record of a library. */
struct stub_library {
    void *base;
    const char *path;
    void *dynamic_section;
    struct stub_library *next;
};

static int stub_starts_with(const char *text, const char *prefix)
{
    while (*prefix && *prefix == *text)
        prefix++, text++;
    return !*prefix;
}

/* From LLVM 23, the folder is $TMPDIR. */
static int stub_is_cpu_image(const char *path)
{
    int found = stub_starts_with(path, "/tmp/tmpfile_");
    while (!found && *path)
        found = stub_starts_with(path++, "/tmpfile-");
    return found;
}

static void stub_pin_cpu_images(void *unused)
{
    enum { LAZY_IF_LOADED = 0x5 };
    void *(*load)(const char *, int) = STUB_CALL(offkit_root.dlopen, void *, const char *, int);
    for (const struct stub_library *library = load(unused, LAZY_IF_LOADED); library;
         library = library->next)
        if (stub_is_cpu_image(library->path))
            load(library->path, LAZY_IF_LOADED);
}

/* The CPU device loads images through LLVM, which unloads them from an atexit handler that it sets
 * up on first use. A kernel launched by a destructor would then be gone. So we make that first use
 * now, which puts LLVM's handler after the program's, and pin the images just before it runs. */
static void stub_keep_cpu_images(void)
{
    if (!offkit_root.dlsym || !offkit_root.dlopen)
        return;
    void *(*search)(const char *);
    void *found = STUB_CALL(offkit_root.dlsym, void *, void *,
                            const char *)(0, "LLVMSearchForAddressOfSymbol");
    __builtin_memcpy((void *)&search, (void *)&found, sizeof found);
    if (found)
        search("malloc");
    stub_at_exit(stub_pin_cpu_images, 0);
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
        if (runtime->has_cpu_images)
            stub_keep_cpu_images();
        if (!runtime->leaves_last)
            stub_at_exit(stub_leave, runtime);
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
