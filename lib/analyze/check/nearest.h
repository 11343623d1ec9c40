/* Where a GPU can load none of a container's images, a check speaks of the nearest. */
#pragma once

#include "target/target.h"

#include <offkit/file.h>

/* Of equals, machine code is the quickest to list. */
static inline uint64_t image_distance(const struct target *gpu, const offkit_image *image)
{
    struct target target;
    target_parse(image->arch, &target);
    bool is_machine_code = image->kind == OFFKIT_KIND_CUBIN || image->kind == OFFKIT_KIND_AMDGPU;
    return 2 * (uint64_t)target_distance(gpu, &target) + !is_machine_code;
}
