/* Reading. A file holds containers, and a container holds images.
 *
 * Opening maps the file and walks headers; nothing is copied or decompressed until it is asked
 * for. An open file never changes, so any number of threads may read it. Everything reached from
 * a file is borrowed from it and valid until offkit_close(). */
#ifndef OFFKIT_FILE_H
#define OFFKIT_FILE_H

#include <offkit/base.h>

typedef struct offkit_file offkit_file;
typedef struct offkit_image offkit_image;

/** A list of images, from any number of open files. */
typedef struct offkit_images {
    const offkit_image *const *items;
    size_t count;
} offkit_images;

/** Both strings end with a NUL. A value may hold others. */
typedef struct offkit_pair {
    const char *key, *value;
    size_t value_size;
} offkit_pair;

typedef struct offkit_container {
    size_t index;
    offkit_format format;
    const char *file;    /**< the path or name it was opened with */
    const char *member;  /**< in an archive; else NULL */
    const char *section; /**< in a host file; else NULL */
    /** Where it lies in the file, or for a thin archive in the member's own file. */
    uint64_t offset, size;
    offkit_images images;
} offkit_container;

struct offkit_image {
    size_t index;                      /**< counts through the file from 0 */
    const offkit_container *container; /**< never NULL; a bare image has OFFKIT_FORMAT_NONE */
    offkit_runtime runtime;
    offkit_kind kind;
    const char *triple, *arch; /**< NULL where there is none */
    /** Where its stored bytes lie. Images that are compressed together have their stream's
     *  offset, and share its size in proportion to their own. */
    uint64_t offset, stored_size;
    uint64_t size; /**< unpacked */
    offkit_codec compression;
    const offkit_pair *metadata;
    size_t metadata_count;
};

typedef struct offkit_open_options {
    size_t size;
    const char *name; /**< for messages about memory; default "memory" */
    unsigned jobs;    /**< threads; 0 for every core */
    /** Opens a damaged file too, with what could be read; see offkit_file_problems(). */
    bool keep_going;
    /** If the bytes hold no containers they are one image, even a CPU library or unknown bytes. */
    bool as_image;
    /** Bytes of no known format open as a file with no images, as when searching a folder. */
    bool allow_other;
    /** Takes the bytes for one image whatever they hold, labelled in LLVM's spelling:
     *  "triple=T,arch=A,kind=K,KEY=VALUE". Without a triple, what is missing comes from the image.
     *  A label that contradicts the image is an error. */
    const char *label;
} offkit_open_options;

/** Opens a host file, an archive, containers or a bare image, told apart by content.
 *  "-" is standard input. */
OFFKIT_API offkit_status offkit_open(const char *path, const offkit_open_options *options,
                                     offkit_file **file, offkit_error *err);
/** Borrows `bytes` until offkit_close(). */
OFFKIT_API offkit_status offkit_open_memory(offkit_bytes bytes, const offkit_open_options *options,
                                            offkit_file **file, offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_close(offkit_file *file);

typedef struct offkit_paths {
    const char *const *items;
    size_t count;
    bool is_folder;
} offkit_paths;

/** The regular files under a folder, sorted, or else just `path`. Symbolic links inside the folder
 *  are not followed, and a file with several hard links is listed once. Release `paths->items`
 *  with offkit_free(). */
OFFKIT_API offkit_status offkit_find_files(const char *path, offkit_paths *paths,
                                           offkit_error *err);

OFFKIT_API offkit_images offkit_file_images(const offkit_file *file);

/** What kept device code from being listed: damage, or with OFFKIT_ABSENT, code that is stored
 *  outside the file. Damage fails the open unless `keep_going` is set. */
OFFKIT_API const offkit_error *offkit_file_problems(const offkit_file *file, size_t *count);

/** What to call an image's target: its arch, or if that says nothing, its triple. May be NULL. */
OFFKIT_API const char *offkit_image_target(const offkit_image *image);
/** An image's bytes, decompressed. In memory, a NUL follows them. */
OFFKIT_API offkit_status offkit_image_write(const offkit_image *image, offkit_output *output,
                                            offkit_error *err);

/** `bytes` is valid during the call. `position` is the image's place in the list. */
typedef offkit_status offkit_visitor(void *context, size_t position, const offkit_image *image,
                                     offkit_bytes bytes, offkit_error *err);
/** Calls `visit` on each image's bytes, from up to `jobs` threads at once (0 for every core).
 *  Stops at a failure, and puts the image's place before the message. */
OFFKIT_API offkit_status offkit_visit(offkit_images images, unsigned jobs, offkit_visitor *visit,
                                      void *context, offkit_error *err);

/** An image must pass every field that is set. */
typedef struct offkit_selector {
    size_t size;
    const char *arch;    /**< a glob on the arch as recorded, in any letter case */
    const char *gpu;     /**< of each container, what this GPU would load; see offkit_gpu_parse() */
    const char *kind;    /**< see offkit_kind_name() */
    const char *runtime; /**< see offkit_runtime_name() */
    const char *kernel;  /**< a glob on a kernel's name: mangled, demangled, or that without its
                            parameters */
    const size_t *indices; /**< any of these, if index_count is not 0 */
    size_t index_count;
    /** Only what cuModuleLoad or hipModuleLoad could take. It is an error if images qualify but
     *  all of them still need a device link. */
    bool loadable;
    unsigned jobs;
} offkit_selector;

/** Selecting nothing is no error. Release `selected->items` with offkit_free(). */
OFFKIT_API offkit_status offkit_select(offkit_images images, const offkit_selector *selector,
                                       offkit_images *selected, offkit_error *err);
/** The test of offkit_selector's `kernel`, for one name. */
OFFKIT_API bool offkit_name_matches(const char *glob, const char *name);

#endif
