/* offkit's registration stub. SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 *
 * This is all the code in a wrapped object. It includes no header and names no function: what to
 * register, and the runtime's functions to do it with, come from tables. So one compiled copy for
 * each host serves every wrap, and the same text serves `--emit=c` and in-process registration. */
#ifndef OFFKIT_STUB_H
#define OFFKIT_STUB_H

typedef __SIZE_TYPE__ stub_size;
typedef __UINT16_TYPE__ stub_u16;
typedef __UINT32_TYPE__ stub_u32;
typedef __UINT64_TYPE__ stub_u64;
typedef void (*stub_function)(void);

enum { STUB_OPENMP = 1, STUB_CUDA, STUB_HIP };

/* An entry's flags for OpenMP, and then for CUDA and HIP. */
enum {
    STUB_LINK = 1,
    STUB_CONSTRUCTOR = 2,
    STUB_DESTRUCTOR = 4,
    STUB_INDIRECT = 8,
    STUB_REQUIRES = 16
};
enum {
    STUB_MANAGED = 1,
    STUB_SURFACE = 2,
    STUB_TEXTURE = 3,
    STUB_KIND_MASK = 7,
    STUB_EXTERN = 8,
    STUB_CONSTANT = 16,
    STUB_NORMALIZED = 32,
};

/* Places in a runtime's table of functions. OpenMP has only the first two. */
enum {
    STUB_REGISTER,
    STUB_UNREGISTER,
    STUB_FUNCTION,
    STUB_VARIABLE,
    STUB_MANAGED_VARIABLE,
    STUB_CUDA_END,
    STUB_CUDA_INIT_MODULE,
    STUB_HIP_SURFACE = STUB_CUDA_END,
    STUB_HIP_TEXTURE,
};

/* LLVM's entry from release 20, and before. */
struct stub_entry {
    stub_u64 reserved;
    stub_u16 version, runtime;
    stub_u32 flags;
    void *address;
    char *name;
    stub_u64 size, data;
    void *aux;
};

struct stub_old_entry {
    void *address;
    char *name;
    stub_size size;
    stub_u32 flags, data;
};

/* libomptarget's __tgt_device_image and __tgt_bin_desc. */
struct stub_image {
    char *start, *end;
    void *entries, *entries_end;
};

struct stub_descriptor {
    stub_u32 image_count;
    struct stub_image *images;
    void *entries, *entries_end;
};

/* What CUDART and HIP take in place of a descriptor. */
struct stub_wrapper {
    stub_u32 magic, version;
    void *container, *unused;
};

/* A shadow's first value, which is part of one of its module's images. A shadow may have several,
 * in a row, and takes the first whose image is there: pruning numbers the others past the last. */
struct stub_value {
    void *shadow;
    stub_size image, offset, size;
};

/* Images that are alternatives for one translation unit, and the entries for their symbols. */
struct stub_module {
    void *descriptor; /* or wrapper */
    char *entries, *entries_end;
    /* If `names` is set, `entries` starts empty, with room for the host's entry for each of these
     * sorted names and for one more. `is_bound` has a byte for each name. */
    char **names;
    char *is_bound;
    stub_size name_count;
    stub_size *unpacked_sizes; /* if set, the descriptor's images are zstd frames */
    struct stub_value *values;
    stub_size value_count;
    void **handle;
};

struct stub_runtime {
    stub_u16 which;
    stub_u16 has_old_entries, has_cpu_images;
    stub_u16 leaves_last; /* unregisters after every destructor, not from atexit */
    stub_u16 is_registered;
    stub_u32 requirements; /* beside those among the host's entries */
    stub_function *calls;
    /* If these are set the runtime is optional, and `calls` are looked up if the link left them
     * null. Both lists end with a null. */
    char **call_names, **libraries;
    /* The host's entries: those of all runtimes, and this one's own from before LLVM 21. */
    char *shared_entries, *shared_entries_end, *own_entries, *own_entries_end;
    struct stub_module *modules;
    stub_size module_count;
};

/* A function is null if nothing here needs it. */
struct stub_root {
    struct stub_runtime *runtimes;
    stub_size runtime_count;
    void **kept; /* never read: it keeps the host's entries from the linker's garbage collection */
    void *dso_handle;
    stub_function at_exit, dlopen, dlsym, zstd_decompress, malloc, free, perror, abort;
};

#endif
