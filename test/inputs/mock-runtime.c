/* A CUDART and a HIP runtime that run nothing and print each call, because the real ones tell
 * nothing without a GPU. Addresses are printed as the order in which they were first seen, so that
 * traces of different programs can be compared. With MOCK_SAVE set, each registered container is
 * also written to container.N. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ADDRESSES = 4096, MOST_MODULES = 256, NOT_REGISTERED = 98 };

struct wrapper {
    uint32_t magic, version;
    const uint8_t *container;
    const void *unused;
};

struct dim3 {
    unsigned x, y, z;
};

static struct known {
    const void *address;
    const char *name;
    void **module;
    void **managed; /* the pointer to set when the module is loaded */
    size_t size;
} known[MOST_ADDRESSES];
static int known_count, module_count;
static void *modules[MOST_MODULES];

static int number_of(const void *address)
{
    if (!address)
        return -1;
    for (int i = 0; i < known_count; i++)
        if (known[i].address == address && known[i].module)
            return i;
    if (known_count == MOST_ADDRESSES)
        abort();
    known[known_count].address = address;
    return known_count++;
}

static int enrol(void **module, const void *address, const char *name, size_t size)
{
    int number = number_of(address);
    known[number] = (struct known){address, name, module, NULL, size};
    return number;
}

static uint64_t load(const uint8_t *at, size_t width)
{
    uint64_t value = 0;
    memcpy(&value, at, width);
    return value;
}

static uint64_t container_size(const uint8_t *container)
{
    if (memcmp(container, "CCOB", 4) == 0)
        return load(container + 8, load(container + 4, 2) == 3 ? 8 : 4);
    if (container[0] != '_')
        return 16 + load(container + 8, 8);
    uint64_t end = 0;
    const uint8_t *row = container + 32;
    for (uint64_t i = 0; i < load(container + 24, 8); i++, row += 24 + load(row + 16, 8))
        end = load(row, 8) + load(row + 8, 8);
    return end;
}

static void **register_container(const struct wrapper *wrapper, unsigned alignment)
{
    if (module_count == MOST_MODULES)
        abort();
    printf("RegisterFatBinary %d magic=%#x version=%u container=%#x aligned=%d unused=%d\n",
           module_count, wrapper->magic, wrapper->version, (unsigned)load(wrapper->container, 4),
           (uintptr_t)wrapper->container % alignment == 0, wrapper->unused != NULL);
    if (getenv("MOCK_SAVE")) {
        char path[32];
        snprintf(path, sizeof path, "container.%d", module_count);
        FILE *file = fopen(path, "wb");
        if (!file || !fwrite(wrapper->container, container_size(wrapper->container), 1, file) ||
            fclose(file))
            abort();
    }
    return &modules[module_count++];
}

static void unregister(void **module)
{
    printf("UnregisterFatBinary %td\n", module - modules);
    for (int i = 0; i < known_count; i++)
        if (known[i].module == module)
            known[i].module = NULL;
}

static void register_function(void **module, const void *key, const char *device_name,
                              const char *name, int limit, void *a, void *b, void *c, void *d,
                              void *e)
{
    printf("RegisterFunction %td @%d %s %s limit=%d rest=%d\n", module - modules,
           enrol(module, key, name, 0), device_name, name, limit, a || b || c || d || e);
}

static void register_variable(void **module, const void *shadow, const char *device_name,
                              const char *name, int is_extern, size_t size, int constant,
                              int global)
{
    printf("RegisterVar %td @%d %s %s extern=%d size=%zu constant=%d global=%d\n", module - modules,
           enrol(module, shadow, name, size), device_name, name, is_extern, size, constant, global);
}

static int launch(const void *key, struct dim3 grid, struct dim3 block, void **arguments,
                  size_t shared, void *stream)
{
    (void)arguments;
    const struct known *kernel = &known[number_of(key)];
    if (!kernel->module)
        return NOT_REGISTERED;
    printf("LaunchKernel %td %s grid=%u,%u,%u block=%u,%u,%u shared=%zu stream=%d\n",
           kernel->module - modules, kernel->name, grid.x, grid.y, grid.z, block.x, block.y,
           block.z, shared, stream != NULL);
    return 0;
}

static int allocate(void **pointer, size_t size)
{
    printf("Malloc %zu\n", size);
    return (*pointer = calloc(1, size)) == NULL;
}

static int release(void *pointer)
{
    puts("Free");
    free(pointer);
    return 0;
}

static int copy(void *to, const void *from, size_t size, int direction)
{
    printf("Memcpy %zu direction=%d\n", size, direction);
    memcpy(to, from, size);
    return 0;
}

static int synchronize(void *stream)
{
    printf("StreamSynchronize stream=%d\n", stream != NULL);
    return 0;
}

static const char *explain(int code)
{
    return code == NOT_REGISTERED ? "invalid device function" : "unknown error";
}

#define EXPORT_AS_BOTH(function, prefix, name)                                                     \
    extern __typeof__(function) prefix##cuda##name __attribute__((alias(#function)));              \
    extern __typeof__(function) prefix##hip##name __attribute__((alias(#function)))

EXPORT_AS_BOTH(unregister, __, UnregisterFatBinary);
EXPORT_AS_BOTH(register_function, __, RegisterFunction);
EXPORT_AS_BOTH(register_variable, __, RegisterVar);
EXPORT_AS_BOTH(launch, , LaunchKernel);
EXPORT_AS_BOTH(allocate, , Malloc);
EXPORT_AS_BOTH(release, , Free);
EXPORT_AS_BOTH(copy, , Memcpy);
EXPORT_AS_BOTH(synchronize, , StreamSynchronize);
EXPORT_AS_BOTH(explain, , GetErrorString);

void **__cudaRegisterFatBinary(const struct wrapper *wrapper)
{
    return register_container(wrapper, 8);
}

void **__hipRegisterFatBinary(const struct wrapper *wrapper)
{
    return register_container(wrapper, 4096);
}

void __cudaRegisterFatBinaryEnd(void **module)
{
    printf("RegisterFatBinaryEnd %td\n", module - modules);
}

void __cudaRegisterManagedVar(void **module, void **pointer, const char *device_name,
                              const char *name, int is_extern, size_t size, int constant,
                              int global)
{
    int number = enrol(module, (const void *)pointer, name, size);
    known[number].managed = pointer;
    printf("RegisterManagedVar %td @%d null=%d %s %s extern=%d size=%zu constant=%d global=%d\n",
           module - modules, number, !*pointer, device_name, name, is_extern, size, constant,
           global);
}

char __cudaInitModule(void **module)
{
    printf("InitModule %td\n", module - modules);
    for (int i = 0; i < known_count; i++)
        if (known[i].module == module && known[i].managed)
            *known[i].managed = calloc(1, known[i].size);
    return 1;
}

void __hipRegisterManagedVar(void **module, void **pointer, void *first_value, const char *name,
                             size_t size, unsigned alignment)
{
    printf("RegisterManagedVar %td @%d null=%d %s size=%zu align=%u value=%#x\n", module - modules,
           enrol(module, (const void *)pointer, name, size), !*pointer, name, size, alignment,
           (unsigned)load(first_value, size < 4 ? size : 4));
    *pointer = first_value;
}

void __hipRegisterSurface(void **module, const void *shadow, const char *device_name,
                          const char *name, int dimensions, int is_extern)
{
    printf("RegisterSurface %td @%d %s %s dimensions=%d extern=%d\n", module - modules,
           enrol(module, shadow, name, 0), device_name, name, dimensions, is_extern);
}

void __hipRegisterTexture(void **module, const void *shadow, const char *device_name,
                          const char *name, int dimensions, int normalized, int is_extern)
{
    printf("RegisterTexture %td @%d %s %s dimensions=%d normalized=%d extern=%d\n",
           module - modules, enrol(module, shadow, name, 0), device_name, name, dimensions,
           normalized, is_extern);
}

/* The compilers' launch stubs refer to these, and no test calls those. */
static void never_called(void)
{
    abort();
}
EXPORT_AS_BOTH(never_called, __, PushCallConfiguration);
EXPORT_AS_BOTH(never_called, __, PopCallConfiguration);
EXPORT_AS_BOTH(never_called, __, GetKernel);
EXPORT_AS_BOTH(never_called, __, LaunchKernel);
