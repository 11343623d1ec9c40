/* From one MLIR module to a host object with its device code, or straight to a running program.
 *
 * These functions need the MLIR module. MLIR works in forked children, as in <offkit/link.h>, so
 * input that would abort it gives an error. A message about the input begins FILE:LINE:COLUMN. */
#ifndef OFFKIT_COMPILE_H
#define OFFKIT_COMPILE_H

#include <offkit/entries.h>
#include <offkit/link.h>

/** MLIR text or bytecode. */
typedef struct offkit_source {
    const char *name;   /**< a path, or "-"; with `bytes`, for messages */
    offkit_bytes bytes; /**< borrowed during the call */
} offkit_source;

/** One host module, and any ready device modules for it (`omp.is_target_device = true`). */
typedef struct offkit_sources {
    const offkit_source *items;
    size_t count;
} offkit_sources;

typedef enum offkit_product {
    OFFKIT_PRODUCT_OBJECT, /**< the host code, and linked images that it registers at start-up */
    OFFKIT_PRODUCT_FAT,    /**< the host code, and device bitcode for a later offkit_link() */
    OFFKIT_PRODUCT_IMAGE,  /**< the only linked image, bare */
    OFFKIT_PRODUCT_HOST_MLIR,
    OFFKIT_PRODUCT_HOST_LLVM,
    OFFKIT_PRODUCT_DEVICE_MLIR, /**< of the only target */
    OFFKIT_PRODUCT_DEVICE_LLVM, /**< likewise */
} offkit_product;

#define OFFKIT_EVERY_REGION SIZE_MAX

/** Sets parts of a region's name, over what the module says. */
typedef struct offkit_region_setting {
    size_t index; /**< as offkit_list_regions() counts, or OFFKIT_EVERY_REGION */
    bool has_device_id, has_file_id, has_line;
    uint32_t device_id, file_id, line;
    const char *parent; /**< NULL leaves it */
} offkit_region_setting;

typedef struct offkit_compile_options {
    size_t size;
    /** Each is a GPU, a CPU such as "x86_64", or a CPU's triple. By default, what the modules name,
     *  or else the host's CPU. */
    offkit_strings targets;
    offkit_product product;
    /** CUDA or HIP, for `gpu.launch_func`. By default that of the first GPU among `targets`, or
     *  else of the object that MLIR would select. */
    offkit_runtime runtime;
    uint32_t requirements; /**< OFFKIT_REQUIRES_ bits; if not 0, they replace `omp.requires` */
    const offkit_region_setting *settings; /**< the later ones win */
    size_t setting_count;
    /** More inputs for the device link. offkit_run() gives those of the host to the program too. */
    offkit_link_inputs libraries;
    /** `optimization` is for the host code too, and by default is '2' for GPUs and '0' for CPUs.
     * `rtl_flags` override `omp.flags`, and `save_temps` also keeps each side's MLIR and LLVM IR.
     * `targets`, `emit` and `relocatable` are not used. */
    const offkit_link_options *link;
} offkit_compile_options;

OFFKIT_API offkit_status offkit_compile(offkit_sources sources,
                                        const offkit_compile_options *options,
                                        offkit_output *output, offkit_error *err);

/** Compiles into this process, registers the images, and calls `main` with `argv`, which ends with
 *  NULL. Sets `*exit_status` to its result. The program stays loaded, because it may have left
 *  threads and exit handlers behind; and it is free to print, exit or crash. */
OFFKIT_API offkit_status offkit_run(offkit_sources sources, const offkit_compile_options *options,
                                    const char *const *argv, int *exit_status, offkit_error *err);

/** An `omp.target`. */
typedef struct offkit_source_region {
    const char *name; /**< of its kernel and its entry */
    offkit_region parts;
    const char *location; /**< FILE:LINE:COLUMN */
} offkit_source_region;

typedef struct offkit_source_regions {
    const offkit_source_region *items;
    size_t count;
} offkit_source_regions;

/** The regions in order, as offkit_compile() would name them. Release `regions->items` with
 *  offkit_free(). */
OFFKIT_API offkit_status offkit_list_regions(offkit_sources sources,
                                             const offkit_compile_options *options,
                                             offkit_source_regions *regions, offkit_error *err);

#endif
