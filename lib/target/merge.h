/* Which code can be linked together, and what the image is then for. */
#pragma once

#include "base/arena.h"
#include "support/text.h"
#include "target/target.h"

enum device_kind { DEVICE_CPU, DEVICE_NVPTX, DEVICE_AMDGPU, DEVICE_OTHER };

/* What code is compiled or linked for. */
struct link_target {
    enum device_kind device;
    const char *triple;
    const char *arch; /* NULL if it suits any */
};

typedef VEC(struct link_target) target_list;

static inline enum device_kind device_of(const char *triple)
{
    if (starts_with(triple, "nvptx"))
        return DEVICE_NVPTX;
    if (starts_with(triple, "amdgcn") || starts_with(triple, "amdgpu"))
        return DEVICE_AMDGPU;
    return starts_with(triple, "spir") ? DEVICE_OTHER : DEVICE_CPU;
}

offkit_status link_target_of(struct arena *arena, const char *triple, const char *arch,
                             struct link_target *target, offkit_error *err);
/* Whether code for `code` can be part of an image for `image`. */
bool target_accepts(const struct link_target *image, const struct link_target *code);

static inline const char *link_target_name(const struct link_target *target)
{
    return target->arch ? target->arch : target->triple;
}

/* Adds a target unless it is there. */
offkit_status targets_add(struct arena *arena, target_list *targets, struct link_target target,
                          offkit_error *err);
/* Replaces the targets of some code by those of its images. Code for gfx90a:xnack+ and code for
 * gfx90a:sramecc+ make one image, which demands both. */
offkit_status targets_merge(struct arena *arena, target_list *targets, offkit_error *err);
