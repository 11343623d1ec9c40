/* GPU names, and the rules for which image runs on which GPU. */
#ifndef OFFKIT_TARGET_H
#define OFFKIT_TARGET_H

#include <offkit/base.h>

/** A GPU as its runtime names it, such as "sm_90" or "gfx90a:sramecc+:xnack-". */
typedef struct offkit_gpu {
    char name[64];
} offkit_gpu;

/** Understands the spellings people use: sm_90, SM90, 9.0, compute_90, GFX90A:xnack-. */
OFFKIT_API offkit_status offkit_gpu_parse(const char *text, offkit_gpu *gpu, offkit_error *err);

#endif
