/* Dropping the images that chosen GPUs never load, from containers, objects, archives, and linked
 * executables and libraries. docs/prune.md gives the rules. */
#ifndef OFFKIT_PRUNE_H
#define OFFKIT_PRUNE_H

#include <offkit/pack.h>

typedef struct offkit_prune_options {
    size_t size;
    const char *const *gpus; /**< at least one; see offkit_gpu_parse() */
    size_t gpu_count;
    bool keep_ptx; /**< also keep the PTX and SPIR-V that later GPUs would compile */
    /** Also prune containers that lie among a program's own data. They never move, so the file
     *  gets no smaller until it is compressed. */
    bool in_data;
    /** Replace the input in one step, keeping its mode and owner. Give no output. */
    bool in_place;
    offkit_compression compression; /**< by default images stay stored as they are */
    unsigned jobs;                  /**< threads; 0 for every core. They never change the result. */
} offkit_prune_options;

/** What becomes of an image, and why. All but the first are kept. The numbers are stable. */
typedef enum offkit_fate {
    OFFKIT_FATE_DROPPED,
    OFFKIT_FATE_LOADED,       /**< one of the GPUs may load it */
    OFFKIT_FATE_LINKED,       /**< a later device link for one of the GPUs needs it */
    OFFKIT_FATE_FUTURE,       /**< because of `keep_ptx` */
    OFFKIT_FATE_FILLER,       /**< the nearest of a container that would otherwise be empty */
    OFFKIT_FATE_OTHER_VENDOR, /**< its container has nothing from the vendors of those GPUs */
    OFFKIT_FATE_NOT_CHOSEN,   /**< not a GPU's to choose: CPU code, or of an unknown kind */
    OFFKIT_FATE_IN_DATA,      /**< outside the compilers' own sections; see `in_data` */
    OFFKIT_FATE_REFERENCED,   /**< the host refers into its container in a way that cannot change */
} offkit_fate;

/** The lower-case word of the command's JSON; NULL past the last value. */
OFFKIT_API const char *offkit_fate_name(offkit_fate fate);

typedef struct offkit_pruning {
    uint64_t old_size, new_size; /**< of the file, exactly */
    uint64_t dropped_size;       /**< the stored bytes of the images that are dropped */
    uint64_t in_data_size;       /**< the bytes of the containers left alone among data */
    size_t pinned_count;         /**< containers that shrank but could not move */
    bool changed;                /**< false if the result has the input's bytes */
    const offkit_fate *fates;    /**< one for each of offkit_file_images() */
    const size_t *served;        /**< for each GPU, the number of containers with code for it */
} offkit_pruning;

/** Writes the pruned file. With no `output` and no `in_place` it is a dry run, with the same
 *  report. OFFKIT_NO_MATCH if the file has no device code, and OFFKIT_INVALID if none of it is
 *  for those GPUs. `report` may be NULL; otherwise release `*report` with offkit_free(). */
OFFKIT_API offkit_status offkit_prune(const offkit_file *file, const offkit_prune_options *options,
                                      offkit_output *output, offkit_pruning **report,
                                      offkit_error *err);

/** Told of each file that has device code, once it is done; or with only `problem`, of a file that
 *  was left as it is because it could not be pruned. All is valid during the call. */
typedef void offkit_prune_listener(void *context, const char *path, const offkit_file *file,
                                   const offkit_pruning *report, const offkit_error *problem);

/** Prunes the files under a folder: into `output`, a new or empty folder that gets a whole copy and
 *  appears when complete; or with `in_place`, one by one; or else as a dry run. Symbolic links are
 *  not followed. It fails as offkit_prune() does if no file has code for those GPUs. `listen` may
 *  be NULL. */
OFFKIT_API offkit_status offkit_prune_tree(const char *folder, const offkit_prune_options *options,
                                           const char *output, offkit_prune_listener *listen,
                                           void *context, offkit_error *err);

#endif
