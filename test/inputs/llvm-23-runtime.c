/* Stands in for libomptarget 23, which is not packaged: prints a launch, and calls the kernel named
 * by $KERNEL in the library $IMAGE with that release's convention. Host memory is the device's. */
#include <dlfcn.h>
#include <offkit/launch.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARAMETER = 0x20, LITERAL = 0x100 };

int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                        const void *handle, struct offkit_kernel_arguments_ *launch)
{
    (void)location, (void)handle;
    void *slots[8];
    size_t count = 0;
    printf("device=%d teams=%d,%u threads=%d,%u version=%u", (int)device, teams, launch->teams[0],
           threads, launch->threads[0], launch->version);
    for (uint32_t i = 0; i < launch->count && count < 8; i++) {
        if (!(launch->types[i] & PARAMETER))
            continue;
        printf(" %#x:%d", (unsigned)launch->types[i], (int)launch->sizes[i]);
        slots[count++] = &launch->pointers[i];
    }
    ((void (*)(void **))dlsym(dlopen(getenv("IMAGE"), RTLD_LAZY), getenv("KERNEL")))(slots);
    return 0;
}

void __tgt_register_lib(void *descriptor)
{
    (void)descriptor;
}

void __tgt_unregister_lib(void *descriptor)
{
    (void)descriptor;
}
