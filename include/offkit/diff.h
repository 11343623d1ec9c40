/* What differs in the device code of two files or two folders.
 *
 * Images are paired by their contents and by what they define, not by their place. Two images are
 * then compared part by part, whatever their layout and whichever folder they were built in. */
#ifndef OFFKIT_DIFF_H
#define OFFKIT_DIFF_H

#include <offkit/file.h>
#include <offkit/symbols.h>

/** In order of weight. */
typedef enum offkit_change {
    OFFKIT_CHANGE_NONE,
    OFFKIT_CHANGE_METADATA, /**< the bytes differ, but the device code is the same */
    OFFKIT_CHANGE_CHANGED,
    OFFKIT_CHANGE_ADDED,
    OFFKIT_CHANGE_REMOVED,
} offkit_change;

/** Bits for the differences that leave device code the same. */
typedef enum offkit_metadata {
    OFFKIT_METADATA_COMPRESSION = 1 << 0,
    OFFKIT_METADATA_LABEL = 1 << 1,  /**< the container's format, or its notes on the image */
    OFFKIT_METADATA_MEMBER = 1 << 2, /**< the archive member's name */
    /** Paths, names made from paths, debug information, tool versions or addresses. */
    OFFKIT_METADATA_BUILD = 1 << 3,
    OFFKIT_METADATA_ORDER = 1 << 4, /**< of a file's images */
    /** A file's bytes outside its images; given only if the images are all alike. */
    OFFKIT_METADATA_HOST = 1 << 5,
} offkit_metadata;

typedef enum offkit_part_kind {
    OFFKIT_PART_KERNEL,
    OFFKIT_PART_FUNCTION,
    OFFKIT_PART_VARIABLE,
    OFFKIT_PART_OTHER, /**< bytes that no symbol accounts for, named by where they lie */
} offkit_part_kind;

/** As in offkit_symbol. Each may be OFFKIT_UNKNOWN, and all are where the part is absent. */
typedef struct offkit_figures {
    int64_t size, registers, scalar_registers, spills, stack, shared;
} offkit_figures;

typedef struct offkit_part_change {
    offkit_change change;
    offkit_part_kind kind;
    const char *name;
    bool in_callee; /**< its own code is the same, but it calls a function that changed */
    offkit_figures before, after;
} offkit_part_change;

/** An image as one of the two files has it. */
typedef struct offkit_image_version {
    size_t index;
    const char *member;
    uint64_t size, stored_size;
    offkit_codec compression;
} offkit_image_version;

typedef struct offkit_image_change {
    offkit_change change;
    unsigned metadata; /**< offkit_metadata bits */
    offkit_kind kind;
    const char *target;                         /**< the arch, or else the triple; may be NULL */
    const offkit_image_version *before, *after; /**< NULL where the image is absent */
    /** Kernels first. For an image that is added or removed, all that it defines. */
    const offkit_part_change *parts;
    size_t part_count;
} offkit_image_change;

typedef struct offkit_file_change {
    offkit_change change;
    unsigned metadata;          /**< offkit_metadata bits, with those of its images */
    const char *before, *after; /**< paths; NULL where the file is absent */
    const offkit_image_change *images;
    size_t image_count;
} offkit_file_change;

/** Lists only what differs. It owns all that it points to. */
typedef struct offkit_difference {
    offkit_change change; /**< none, metadata or changed */
    const offkit_file_change *files;
    size_t file_count;
    size_t images_before, images_after;
    uint64_t size_before, size_after; /**< of those images, unpacked */
    /** Files in a folder that differ, but are of a host format that offkit cannot search. */
    const char *const *skipped;
    size_t skipped_count;
} offkit_difference;

typedef struct offkit_diff_options {
    size_t size;
    const offkit_selector *selector; /**< narrows both sides; its `kernel` narrows the parts too */
    unsigned jobs;
} offkit_diff_options;

/** Compares two open files. Device code that cannot be read is an error, unless the two files are
 *  equal. */
OFFKIT_API offkit_status offkit_diff(const offkit_file *before, const offkit_file *after,
                                     const offkit_diff_options *options,
                                     offkit_difference **difference, offkit_error *err);
/** The same for two files, or for two folders, whose files are paired by their relative paths. */
OFFKIT_API offkit_status offkit_diff_paths(const char *before, const char *after,
                                           const offkit_diff_options *options,
                                           offkit_difference **difference, offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_difference_free(offkit_difference *difference);

/** The words of the command's output. Each returns NULL for a value that has none. */
OFFKIT_API const char *offkit_change_name(offkit_change change);
OFFKIT_API const char *offkit_metadata_name(offkit_metadata bit);
OFFKIT_API const char *offkit_part_kind_name(offkit_part_kind kind);

#endif
