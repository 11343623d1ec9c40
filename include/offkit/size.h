/* Where the bytes of some files go.
 *
 * Every byte of every file is counted in exactly one row, so the rows' stored bytes add up to the
 * files' size, and the rows inside a row add up to that row. */
#ifndef OFFKIT_SIZE_H
#define OFFKIT_SIZE_H

#include <offkit/file.h>

/** What rows are told apart by. Only the last two need images to be decompressed. */
typedef enum offkit_view {
    OFFKIT_VIEW_ARCH, /**< or the triple, for an image that has no arch */
    OFFKIT_VIEW_KIND,
    OFFKIT_VIEW_FILE,
    OFFKIT_VIEW_MEMBER,
    OFFKIT_VIEW_SECTION,
    OFFKIT_VIEW_TEMPLATE, /**< a kernel's name without template arguments and parameters */
    OFFKIT_VIEW_KERNEL,
} offkit_view;

/** What a row holds. All but the first are the bytes that a view has no name for. */
typedef enum offkit_content {
    OFFKIT_CONTENT_NAMED,
    OFFKIT_CONTENT_FUNCTIONS,  /**< device code outside kernels */
    OFFKIT_CONTENT_VARIABLES,  /**< initial values */
    OFFKIT_CONTENT_DEBUG,      /**< an ELF image's sections of debug information */
    OFFKIT_CONTENT_REST,       /**< an image's tables, parameters and notes */
    OFFKIT_CONTENT_OPAQUE,     /**< images whose code offkit cannot divide among kernels */
    OFFKIT_CONTENT_UNSELECTED, /**< images that the selector leaves out */
    OFFKIT_CONTENT_CONTAINERS, /**< their headers and padding */
    OFFKIT_CONTENT_HOST,       /**< the rest of a file that has device code */
    OFFKIT_CONTENT_OTHER_FILES,
} offkit_content;

typedef struct offkit_size_row {
    offkit_content content;
    const char *name; /**< a kernel's is mangled; for other contents, a phrase in parentheses */
    /** Bytes that are compressed together share their stored size in proportion. */
    uint64_t stored, unpacked;
    size_t count; /**< of images, or in the last two views of kernels; or of other files */
    /** By the next view: named rows first, the largest first. */
    const struct offkit_size_row *const *rows;
    size_t row_count;
} offkit_size_row;

typedef struct offkit_copy {
    const char *file, *member;
    size_t index;
    uint64_t stored;
} offkit_copy;

/** Images with the same kind, target and unpacked bytes. */
typedef struct offkit_duplicate {
    offkit_kind kind;
    const char *target; /**< may be NULL */
    uint64_t size;      /**< of each, unpacked */
    uint64_t wasted;    /**< the stored bytes of all but the smallest */
    const offkit_copy *copies;
    size_t copy_count;
} offkit_duplicate;

/** It owns all that it points to. */
typedef struct offkit_sizes {
    offkit_size_row total; /**< its count is of selected images */
    size_t file_count;
    uint64_t device_stored, device_unpacked; /**< of the selected images */
    const offkit_duplicate *duplicates;      /**< the most wasteful first */
    size_t duplicate_count;
    /** If the selector names a GPU, what offkit_prune() would do to the files that it accepts. */
    struct {
        size_t files, refused_files, dropped_images;
        uint64_t dropped_bytes, saved_bytes;
    } pruning;
    /** What kept device code from being found, or a file from being pruned; see `status`. The
     *  bytes are counted all the same. */
    const offkit_error *problems;
    size_t problem_count;
    bool is_damaged; /**< some problem is a fault of a file */
} offkit_sizes;

typedef struct offkit_size_options {
    size_t size;
    const offkit_view *views; /**< from the outermost; by default the arch alone */
    size_t view_count;
    const offkit_selector *selector; /**< with its `kernel`, other kernels count as unselected */
    bool find_duplicates;            /**< reads the images that have the size of another */
    unsigned jobs;
} offkit_size_options;

/** Measures open files. A thin archive counts with its members' files. */
OFFKIT_API offkit_status offkit_size(const offkit_file *const *files, size_t count,
                                     const offkit_size_options *options, offkit_sizes **sizes,
                                     offkit_error *err);
/** The same for files and the files under folders. One that is reached twice counts once. */
OFFKIT_API offkit_status offkit_size_paths(const char *const *paths, size_t count,
                                           const offkit_size_options *options, offkit_sizes **sizes,
                                           offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_sizes_free(offkit_sizes *sizes);

/** Writes one self-contained page that shows the rows as a treemap. */
OFFKIT_API offkit_status offkit_sizes_write_html(const offkit_sizes *sizes, const char *title,
                                                 offkit_output *output, offkit_error *err);

/** The words of the command line and JSON. Each returns NULL past the last value. */
OFFKIT_API const char *offkit_view_name(offkit_view view);
OFFKIT_API const char *offkit_content_name(offkit_content content);
OFFKIT_API offkit_status offkit_view_parse(const char *word, offkit_view *view, offkit_error *err);

#endif
