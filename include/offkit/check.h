/* Two questions about a file: will it run on this GPU, and is it whole? */
#ifndef OFFKIT_CHECK_H
#define OFFKIT_CHECK_H

#include <offkit/file.h>
#include <offkit/target.h>

/** A GPU, and what is known of its driver. */
typedef struct offkit_device {
    offkit_gpu gpu;
    /** The CUDA release of NVIDIA's driver, as cuDriverGetVersion() gives it: 12040 for 12.4.
     *  If 0, the driver is taken to be new enough. */
    unsigned cuda;
} offkit_device;

typedef struct offkit_devices {
    const offkit_device *items;
    size_t count;
} offkit_devices;

/** Asks NVIDIA's driver and AMD's HSA runtime for this machine's GPUs, and lists each model once.
 *  The libraries that it finds stay loaded. OFFKIT_ABSENT if there is no GPU. Release
 *  `devices->items` with offkit_free(). */
OFFKIT_API offkit_status offkit_devices_find(offkit_devices *devices, offkit_error *err);

/** Takes either version that nvidia-smi prints, "12.4" or "550.54.15", or a branch, "r550". */
OFFKIT_API offkit_status offkit_driver_parse(const char *text, unsigned *cuda, offkit_error *err);

typedef enum offkit_verdict {
    OFFKIT_VERDICT_NONE,    /**< no device code is there, or selected, or defines anything */
    OFFKIT_VERDICT_NATIVE,  /**< every kernel has machine code for the GPU */
    OFFKIT_VERDICT_JIT,     /**< every kernel runs, some after being compiled at load */
    OFFKIT_VERDICT_LINK,    /**< every kernel has code for the GPU, which awaits a device link */
    OFFKIT_VERDICT_PARTIAL, /**< some kernels are missing */
    OFFKIT_VERDICT_NO,
    OFFKIT_VERDICT_UNKNOWN, /**< device code is damaged or elsewhere; see the report's problems */
} offkit_verdict;

/** Symbols, named as the runtime looks them up. */
typedef struct offkit_names {
    const char *const *items;
    size_t count;
} offkit_names;

/** Containers that a GPU cannot load, and that have the same targets. */
typedef struct offkit_gap {
    size_t containers;
    const char *targets; /**< such as "sm_75, sm_80" */
    const char *nearest; /**< the one closest to the GPU; NULL if the containers are empty */
    const char *reason;
    /** The code looks meant for other GPUs only, in a file that has other code for this one. */
    bool specialized;
    /** What no other container provides, each name in one gap only. Variables are given for
     *  containers without kernels. Neither is given if the verdict is "no". */
    offkit_names kernels, variables;
} offkit_gap;

typedef struct offkit_answer {
    offkit_device device;
    offkit_verdict verdict;
    const char *reason;    /**< the verdict in words; one line */
    const char *nearest;   /**< that of the first gap, or NULL */
    const char *condition; /**< a setting that the code needs and the GPU's name omits; or NULL */

    /** How many containers fare each way. `covered` ones do not load, but nothing is lost by it.
     *  `spare` ones are input to a device link, left over in a linked file. */
    size_t native, jit, link, missing, covered, spare;
    const char *ptx_version; /**< the newest that the driver must compile, or NULL */
    /** The oldest driver that reads all that the GPU loads: its CUDA release, as in offkit_device,
     *  and its branch, as 550. Each is 0 if it is not known or nothing is asked of the driver. */
    unsigned needs_cuda, needs_branch;

    const offkit_gap *gaps; /**< the most telling first, and the specialized last */
    size_t gap_count;
} offkit_answer;

typedef enum offkit_finding_kind {
    OFFKIT_FINDING_CORRUPT,   /**< an image does not unpack, or cannot be parsed */
    OFFKIT_FINDING_LABEL,     /**< an image is not what its container says */
    OFFKIT_FINDING_HASH,      /**< a compressed bundle's hash is not that of its contents */
    OFFKIT_FINDING_UNDEFINED, /**< a loadable image or a library lacks a symbol */
    OFFKIT_FINDING_UNLINKED,  /**< a registered image still needs a device link */
    OFFKIT_FINDING_ENTRY,     /**< an entry's symbol is missing, or is of another kind */
    OFFKIT_FINDING_SIZE,      /**< an entry and its variable differ in size */
    OFFKIT_FINDING_WRAPPER,   /**< a wrapper does not lead to a container with images */
} offkit_finding_kind;

typedef struct offkit_finding {
    offkit_finding_kind kind;
    const char *message; /**< one line, which does not name the file or member */
    const char *member;  /**< in an archive; else NULL */
    int64_t image;       /**< its index, or -1 */
    const char *symbol;  /**< or NULL */
} offkit_finding;

/** A report owns all that it points to, and outlives its file. */
typedef struct offkit_report {
    const char *path;
    size_t images; /**< those selected */
    /** Why some or all of the file could not be checked, as from offkit_file_problems(). */
    const offkit_error *problems;
    size_t problem_count;
    /** Found in a folder, and in a format that offkit cannot search, as the problem says. */
    bool skipped;

    const offkit_answer *answers; /**< one for each device */
    size_t answer_count;

    const offkit_finding *findings; /**< only if no device was given */
    size_t finding_count;
    size_t opaque_images;     /**< of `images`, those whose symbols offkit cannot list */
    size_t entries, wrappers; /**< how many were checked */
} offkit_report;

typedef struct offkit_check_options {
    size_t size;
    /** The GPUs to answer for. With none, the file is checked for wholeness. */
    offkit_devices devices;
    /** Only these images count. If it leaves any out, entries and wrappers are not checked.
     *  For GPUs, its `kernel` leaves none out, but limits the answer to those kernels. */
    const offkit_selector *selector;
    unsigned jobs; /**< threads; 0 for every core */
    /** What a static library's device code may leave undefined; see offkit_name_matches(). */
    offkit_names allowed;
} offkit_check_options;

/** Succeeds whatever the answer is. For GPUs, it decompresses nothing if every container
 *  loads and no kernel is named. Release the report with offkit_report_free(). */
OFFKIT_API offkit_status offkit_check(const offkit_file *file, const offkit_check_options *options,
                                      offkit_report **report, offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_report_free(offkit_report *report);

typedef struct offkit_reports {
    const offkit_report *const *items;
    size_t count;
    size_t without_code; /**< files in folders that have no report, since they hold no images */
} offkit_reports;

/** Checks files, and the files under folders, in parallel; the reports are in order. A file that
 *  cannot be read has a report with a problem. Release them with offkit_reports_free(). */
OFFKIT_API offkit_status offkit_check_paths(const char *const *paths, size_t count,
                                            const offkit_check_options *options,
                                            offkit_reports **reports, offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_reports_free(offkit_reports *reports);

/** The lower-case words of the command and JSON. Each returns NULL past the last value. */
OFFKIT_API const char *offkit_verdict_name(offkit_verdict verdict);
OFFKIT_API const char *offkit_finding_kind_name(offkit_finding_kind kind);

#endif
