/* Registering images with a runtime from a running process, as a JIT does. No linker, file or
 * section is involved, and the calls are those that a wrapped object makes at start-up.
 * Any thread may call these functions. A launch that goes to libomptarget by another way must not
 * overlap offkit_register() or offkit_unregister(), because that runtime does not allow for it. */
#ifndef OFFKIT_MODULE_H
#define OFFKIT_MODULE_H

#include <offkit/launch.h>
#include <offkit/wrap.h>

/** Images that are registered with one runtime. */
typedef struct offkit_module offkit_module;

typedef struct offkit_module_options {
    size_t size;
    offkit_runtime runtime; /**< default: the images' own, on which they must agree */
    /** The runtime's shared library. By default, the one that the process has, or else the newest
     *  that the dynamic loader finds. It stays loaded. */
    const char *library;
    unsigned llvm;         /**< libomptarget's release; by default, as its file name says */
    uint32_t requirements; /**< OFFKIT_REQUIRES_ bits, for OpenMP */
    /** A table of entries that a compiler made, in that release's layout. Those for the images'
     *  symbols are registered. Without one, the module makes its own handles. */
    offkit_bytes host_entries;
} offkit_module_options;

/** The module keeps a copy of the images. OFFKIT_ABSENT if the runtime cannot be loaded. */
OFFKIT_API offkit_status offkit_register(offkit_images images, const offkit_module_options *options,
                                         offkit_module **module, offkit_error *err);
/** No launch may be in progress. Accepts NULL. */
OFFKIT_API void offkit_unregister(offkit_module *module);

/** What the runtime's own functions take for a kernel or a variable: its handle, its host shadow,
 *  or a managed variable's address. `name` is as the image has it, or an unambiguous demangled one.
 *  OFFKIT_NO_MATCH if there is none. */
OFFKIT_API offkit_status offkit_module_lookup(const offkit_module *module, const char *name,
                                              void **handle, offkit_error *err);

typedef struct offkit_launch_options {
    size_t size;
    /** 0 counts as 1. OpenMP has only the first of each, as teams and threads, and for a
     *  compiler's regions takes 0 as its own choice. */
    uint32_t grid[3], block[3];
    size_t shared_bytes; /**< CUDA and HIP */
} offkit_launch_options;

/** Runs a kernel on the current device and waits for it, copying buffers there and back as their
 *  arguments say. For streams and anything else, give the handle to the runtime itself. */
OFFKIT_API offkit_status offkit_module_launch(const offkit_module *module, const void *kernel,
                                              const offkit_launch_options *options,
                                              const offkit_argument *arguments, size_t count,
                                              offkit_error *err);

#endif
