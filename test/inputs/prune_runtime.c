/* Stands in for CUDA's and HIP's registration, which without a GPU never look at a container.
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

void record(const char *container)
{
    FILE *out = fopen(getenv("REGISTERED"), "ab");
    if (!out || fwrite(container, size_of(container), 1, out) != 1 || fclose(out))
        abort();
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
IGNORED_BY_BOTH(UnregisterFatBinary)
IGNORED_BY_BOTH(PopCallConfiguration)
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaGetKernel)
IGNORED(__cudaLaunchKernel)
IGNORED(__cudaInitModule)
IGNORED(hipLaunchKernel)
