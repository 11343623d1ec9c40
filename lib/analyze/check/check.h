/* What the parts of a check share. */
#pragma once

#include "analyze/files.h"

#include <offkit/check.h>

/* Images from which a runtime loads one. The report calls it a container, which it is, except that
 * each offload binary of version 1 holds a single image. */
struct unit {
    const struct container *container; /* the first */
    const struct member *member;
    offkit_runtime runtime;
    offkit_images images;  /* with nested containers replaced by what they hold */
    size_t first;          /* where they begin among the check's images */
    unsigned libomptarget; /* the release that its host is linked with, or 0 */
    bool in_linked_host, needs_old_hip;
    bool awaits_link; /* it is input to a device link, and no runtime is given it */
};

/* The check of one file. */
struct check {
    struct arena *arena;  /* the report's */
    struct arena scratch; /* until the report is made */
    const offkit_file *file;
    unsigned jobs;
    const char *kernel_glob; /* the kernels that are asked about for a GPU; NULL for all */
    offkit_names allowed;
    bool is_narrowed; /* the selector has left images out */

    VEC(struct unit) units;
    VEC(const offkit_image *) images;
    offkit_report *report;
    VEC(offkit_finding) findings;
};

/* A report on a file that could not be checked at all. */
offkit_status report_failure(const char *path, const offkit_error *cause, offkit_devices devices,
                             offkit_report **report, offkit_error *err);
/* Reads the caller's options, and refuses those that could work on no file. */
offkit_status check_read_options(offkit_check_options *options, const offkit_check_options *given,
                                 offkit_error *err);

offkit_status gather_units(struct check *check, offkit_images selected, offkit_error *err);
offkit_status answer_for_devices(struct check *check, offkit_devices devices, offkit_error *err);
offkit_status check_wholeness(struct check *check, offkit_error *err);

/* A copy that lasts as long as the report; NULL for NULL. The arena remembers a failure. */
static inline const char *check_keep(struct check *check, const char *text)
{
    return arena_strdup(check->arena, text);
}

/* Likewise, with control characters spelled out. */
const char *check_keep_printable(struct check *check, const char *text);

/* A host may do anything with a container among its own data, such as link it at run time. */
static inline bool is_for_runtime(const struct unit *unit)
{
    return !unit->awaits_link && !unit->container->in_data;
}

/* Before release 6, HIP searched a bundle by itself, and was less particular. */
static inline const char *why_hip_skips(const struct unit *unit, const offkit_image *image)
{
    return is_for_runtime(unit) && !unit->needs_old_hip ? image_of(image)->why_hip_skips : NULL;
}

static inline bool is_for_libomptarget(const struct unit *unit)
{
    return unit->in_linked_host && unit->runtime == OFFKIT_RUNTIME_OPENMP &&
           !unit->container->in_data;
}

/* cuDNN registers ET_REL cubins that bear no mark of NVIDIA's assembler, so in a linked file a
 * cubin's type proves nothing. */
static inline bool is_taken_as_linked(const struct unit *unit, const offkit_image *image)
{
    return unit->in_linked_host && image->kind == OFFKIT_KIND_CUBIN;
}

static inline const char *shown_target(const offkit_image *image)
{
    const char *target = offkit_image_target(image);
    return target ? target : "no stated target";
}

typedef struct {
    struct container *const *items;
    size_t count;
} container_run;
/* Takes a member's containers off the front of `*rest`. Both are in the file's order. */
container_run take_containers(container_run *rest, const struct member *member);

/* The record by which a host hands a container to CUDART or HIP. */
struct wrapper {
    const char *section;
    uint64_t offset;                   /* in the member */
    const struct container *container; /* NULL if it leads to none */
    const char *fault;                 /* NULL if it is sound */
    bool is_device_linked;
};
typedef VEC(struct wrapper) wrapper_list;
/* `containers` are the member's. Wrappers whose pointer a later link will fill are left out. */
offkit_status wrappers_of_member(struct arena *arena, const struct member *member,
                                 container_run containers, wrapper_list *wrappers,
                                 offkit_error *err);
