/* Stands in for the runtimes' registration, which without a GPU never looks at a GPU's code.
 * It writes each container that it is given to the end of the file that $REGISTERED names. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wrapper {
    uint32_t magic, version;
    const char *container;
    const char **linked_from;
};

static uint64_t number_at(const char *at)
{
    uint64_t number;
    memcpy(&number, at, sizeof number);
    return number;
}

static uint64_t size_of(const char *container)
{
    if (memcmp(container, "\x50\xed\x55\xba", 4) == 0)
        return 16 + number_at(container + 8);
    if (memcmp(container, "CCOB", 4) == 0)
        return container[4] == 2 ? (uint32_t)number_at(container + 8) : number_at(container + 8);
    if (memcmp(container, "__CLANG_OFFLOAD_BUNDLE__", 24) != 0)
        abort();
    uint64_t end = 0;
    const char *row = container + 32;
    for (uint64_t count = number_at(container + 24); count; count--) {
        end = number_at(row) + number_at(row + 8);
        row += 24 + number_at(row + 16);
    }
    return end;
}

static void append(const char *path, const char *bytes, uint64_t size)
{
    FILE *out = fopen(path, "ab");
    if (!out || fwrite(bytes, size, 1, out) != 1 || fclose(out))
        abort();
}

void record(const char *container)
{
    append(getenv("REGISTERED"), container, size_of(container));
}

struct descriptor {
    int count;
    struct {
        const char *start, *end, *entries, *entries_end;
    } *images;
};

/* OpenMP's images go to a file each. */
void __tgt_register_lib(const struct descriptor *descriptor)
{
    static int number;
    for (int i = 0; i < descriptor->count; i++) {
        char path[256];
        snprintf(path, sizeof path, "%s.%d", getenv("REGISTERED"), number++);
        append(path, descriptor->images[i].start,
               descriptor->images[i].end - descriptor->images[i].start);
    }
}

int __tgt_target_kernel(void)
{
    exit(0);
}

void **__cudaRegisterFatBinary(const struct wrapper *wrapper)
{
    static void *handle;
    record(wrapper->container);
    for (const char **part = wrapper->linked_from; wrapper->version == 2 && *part; part++)
        record(*part);
    return &handle;
}

void **__hipRegisterFatBinary(const struct wrapper *wrapper)
{
    return __cudaRegisterFatBinary(wrapper);
}

#define IGNORED(name)                                                                              \
    void name(void)                                                                                \
    {                                                                                              \
    }
#define IGNORED_BY_BOTH(name) IGNORED(__cuda##name) IGNORED(__hip##name)
IGNORED_BY_BOTH(RegisterFunction)
IGNORED_BY_BOTH(RegisterVar)
IGNORED_BY_BOTH(RegisterManagedVar)
IGNORED_BY_BOTH(UnregisterFatBinary)
IGNORED_BY_BOTH(PopCallConfiguration)
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaGetKernel)
IGNORED(__cudaLaunchKernel)
IGNORED(__cudaInitModule)
IGNORED(__hipRegisterSurface)
IGNORED(__hipRegisterTexture)
IGNORED(hipLaunchKernel)
IGNORED(__tgt_unregister_lib)
IGNORED(__tgt_register_requires)
