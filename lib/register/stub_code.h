/* Registering with each runtime, and unregistering. */
#ifndef OFFKIT_STUB_CODE_H
#define OFFKIT_STUB_CODE_H

#include "stub.h"

/* Gives a function from a table its type back. */
#define STUB_CALL(function, result, ...) ((result (*)(__VA_ARGS__))(function))

static int stub_compare(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (unsigned char)*a - (unsigned char)*b;
}

/* Reads the entry at `*at`, of either layout, and moves past it. */
static struct stub_entry stub_take_entry(char **at)
{
    struct stub_entry entry = {0};
    stub_u16 halves[6];
    __builtin_memcpy(halves, *at, sizeof halves);
    if (!(halves[0] | halves[1] | halves[2] | halves[3]) && halves[4] == 1 && halves[5] < 0x40) {
        __builtin_memcpy(&entry, *at, sizeof entry);
        *at += sizeof entry;
        return entry;
    }
    struct stub_old_entry old;
    __builtin_memcpy(&old, *at, sizeof old);
    *at += sizeof old;
    entry.address = old.address;
    entry.name = old.name;
    entry.size = old.size;
    entry.flags = old.flags;
    entry.data = old.data;
    return entry;
}

static void stub_add_entry(const struct stub_runtime *runtime, struct stub_module *module,
                           struct stub_entry entry)
{
    struct stub_old_entry old = {entry.address, entry.name, (stub_size)entry.size, entry.flags,
                                 (stub_u32)entry.data};
    entry.version = 1;
    entry.runtime = runtime->which;
    if (runtime->has_old_entries)
        __builtin_memcpy(module->entries_end, &old, sizeof old);
    else
        __builtin_memcpy(module->entries_end, &entry, sizeof entry);
    module->entries_end += runtime->has_old_entries ? sizeof old : sizeof entry;
}

/* True the first time that it is asked about one of the module's names. */
static int stub_claim(struct stub_module *module, const char *name)
{
    for (stub_size low = 0, high = module->name_count; low < high;) {
        stub_size middle = low + (high - low) / 2;
        int order = stub_compare(name, module->names[middle]);
        if (order == 0 && !module->is_bound[middle])
            return module->is_bound[middle] = 1;
        if (order <= 0)
            high = middle;
        else
            low = middle + 1;
    }
    return 0;
}

/* Takes the module's entries from a host table, which also holds other modules' and repeats those
 * of inline functions: either those of `extern` declarations, or the others. Returns the table's
 * requirements. */
static stub_u32 stub_bind(const struct stub_runtime *runtime, struct stub_module *module, char *at,
                          const char *end, int declarations)
{
    enum { HIP_FROM_LLVM_21 = 4 };
    stub_u32 requirements = 0;
    while (at < end) {
        struct stub_entry entry = stub_take_entry(&at);
        int which = entry.runtime == HIP_FROM_LLVM_21 ? STUB_HIP : entry.runtime;
        int is_declaration = runtime->which != STUB_OPENMP && (entry.flags & STUB_EXTERN);
        if ((entry.version && which != runtime->which) || is_declaration != declarations)
            continue;
        if (runtime->which == STUB_OPENMP && entry.flags == STUB_REQUIRES)
            requirements |= (stub_u32)entry.data;
        else if (stub_claim(module, entry.name))
            stub_add_entry(runtime, module, entry);
    }
    return requirements;
}

static void stub_bind_module(const struct stub_runtime *runtime, struct stub_module *module)
{
    static char no_name[1];
    struct stub_entry stated = {0};
    stated.flags = STUB_REQUIRES;
    stated.name = no_name;
    stated.data = runtime->requirements;
    /* A declaration may lack the variable's size and alignment, so its definition goes first. */
    int has_declarations = runtime->which != STUB_OPENMP;
    for (int declarations = 0; declarations <= has_declarations; declarations++) {
        stated.data |= stub_bind(runtime, module, runtime->shared_entries,
                                 runtime->shared_entries_end, declarations);
        stated.data |= stub_bind(runtime, module, runtime->own_entries, runtime->own_entries_end,
                                 declarations);
    }
    if (stated.data)
        stub_add_entry(runtime, module, stated);
}

/* To go on without the image would make target regions run on the host, silently. */
static void stub_inflate(const struct stub_root *root, struct stub_image *image, stub_size size)
{
    char *bytes = STUB_CALL(root->malloc, char *, stub_size)(size);
    if (!bytes || STUB_CALL(root->zstd_decompress, stub_size, void *, stub_size, const void *,
                            stub_size)(bytes, size, image->start,
                                       (stub_size)(image->end - image->start)) != size) {
        STUB_CALL(root->perror, void, const char *)("offkit: cannot unpack a device image");
        root->abort();
    }
    image->start = bytes;
    image->end = bytes + size;
}

/* Under unified shared memory, libomptarget copies each shadow over its device variable. */
static void stub_fill_shadows(const struct stub_module *module,
                              const struct stub_descriptor *descriptor)
{
    const void *filled = 0;
    for (stub_size i = 0; i < module->value_count; i++) {
        const struct stub_value *value = &module->values[i];
        if (value->shadow != filled && value->image < descriptor->image_count)
            filled = __builtin_memcpy(
                value->shadow, descriptor->images[value->image].start + value->offset, value->size);
    }
}

static void stub_register_openmp(const struct stub_root *root, const struct stub_runtime *runtime,
                                 struct stub_module *module)
{
    struct stub_descriptor *descriptor = module->descriptor;
    descriptor->entries_end = module->entries_end;
    for (stub_u32 i = 0; i < descriptor->image_count; i++) {
        descriptor->images[i].entries_end = module->entries_end;
        if (module->unpacked_sizes)
            stub_inflate(root, &descriptor->images[i], module->unpacked_sizes[i]);
    }
    stub_fill_shadows(module, descriptor);
    STUB_CALL(runtime->calls[STUB_REGISTER], void, void *)(descriptor);
}

/* The arguments are those of nvcc for CUDA, and of clang for HIP. They differ only for managed
 * variables, where LLVM's wrapper passes HIP's six arguments to CUDART's eight. */
static void stub_register_symbol(const struct stub_runtime *runtime, void **handle,
                                 const struct stub_entry *entry)
{
    const stub_function *calls = runtime->calls;
    int is_hip = runtime->which == STUB_HIP, is_extern = (entry->flags & STUB_EXTERN) != 0;
    stub_u32 kind = entry->flags & STUB_KIND_MASK;
    stub_size size = (stub_size)entry->size;
    char *name = entry->name;
    if (!kind && !size)
        STUB_CALL(calls[STUB_FUNCTION], void, void **, void *, char *, char *, int, void *, void *,
                  void *, void *, void *)(handle, entry->address, name, name, -1, 0, 0, 0, 0, 0);
    else if (!kind)
        STUB_CALL(calls[STUB_VARIABLE], void, void **, void *, char *, char *, int, stub_size, int,
                  int)(handle, entry->address, name, name, is_extern, size,
                       (entry->flags & STUB_CONSTANT) != 0, 0);
    else if (kind == STUB_MANAGED && entry->aux && !is_hip)
        STUB_CALL(calls[STUB_MANAGED_VARIABLE], void, void **, void *, char *, char *, int,
                  stub_size, int, int)(handle, entry->aux, name, name, is_extern, size, 0, 0);
    else if (kind == STUB_MANAGED && entry->aux)
        STUB_CALL(calls[STUB_MANAGED_VARIABLE], void, void **, void *, void *, char *, stub_size,
                  unsigned)(handle, entry->aux, entry->address, name, size, (unsigned)entry->data);
    else if (kind == STUB_SURFACE && is_hip)
        STUB_CALL(calls[STUB_HIP_SURFACE], void, void **, void *, char *, char *, int,
                  int)(handle, entry->address, name, name, (int)entry->data, is_extern);
    else if (kind == STUB_TEXTURE && is_hip)
        STUB_CALL(calls[STUB_HIP_TEXTURE], void, void **, void *, char *, char *, int, int,
                  int)(handle, entry->address, name, name, (int)entry->data,
                       (entry->flags & STUB_NORMALIZED) != 0, is_extern);
}

static void stub_register_gpu(const struct stub_runtime *runtime, struct stub_module *module)
{
    module->handle = STUB_CALL(runtime->calls[STUB_REGISTER], void **, void *)(module->descriptor);
    for (char *at = module->entries; at != module->entries_end;) {
        struct stub_entry entry = stub_take_entry(&at);
        stub_register_symbol(runtime, module->handle, &entry);
    }
    if (runtime->which == STUB_CUDA)
        STUB_CALL(runtime->calls[STUB_CUDA_END], void, void **)(module->handle);
}

static void stub_register(const struct stub_root *root, struct stub_runtime *runtime)
{
    for (stub_size i = 0; i < runtime->module_count; i++) {
        struct stub_module *module = &runtime->modules[i];
        if (module->names)
            stub_bind_module(runtime, module);
        if (runtime->which == STUB_OPENMP)
            stub_register_openmp(root, runtime, module);
        else
            stub_register_gpu(runtime, module);
    }
    runtime->is_registered = 1;
}

static void stub_unregister(const struct stub_root *root, struct stub_runtime *runtime)
{
    for (stub_size i = runtime->is_registered ? runtime->module_count : 0; i-- > 0;) {
        const struct stub_module *module = &runtime->modules[i];
        const struct stub_descriptor *descriptor = module->descriptor;
        STUB_CALL(runtime->calls[STUB_UNREGISTER], void, void *)(
            runtime->which == STUB_OPENMP ? module->descriptor : (void *)module->handle);
        for (stub_u32 j = 0; module->unpacked_sizes && j < descriptor->image_count; j++)
            STUB_CALL(root->free, void, void *)(descriptor->images[j].start);
    }
    runtime->is_registered = 0;
}

/* CUDART sets a managed variable's pointer only when asked to load the module that holds it. */
static void *stub_managed_address(const struct stub_root *root, void **pointer)
{
    for (stub_size i = 0; !*pointer && i < root->runtime_count; i++) {
        const struct stub_runtime *runtime = &root->runtimes[i];
        if (runtime->which != STUB_CUDA || !runtime->is_registered)
            continue;
        for (stub_size j = 0; j < runtime->module_count; j++) {
            const struct stub_module *module = &runtime->modules[j];
            for (char *at = module->entries; at != module->entries_end;)
                if (stub_take_entry(&at).aux == (void *)pointer)
                    STUB_CALL(runtime->calls[STUB_CUDA_INIT_MODULE], char, void **)(module->handle);
        }
    }
    return *pointer;
}

#endif
