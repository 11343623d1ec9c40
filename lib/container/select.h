#pragma once

#include "container/container.h"
#include "target/target.h"

/* Of each unit's images, marks in `chosen` the one that the GPU would load. Marks already there
 * stay, so calls for several GPUs add up. Images of one unit must be adjacent. */
void choose_for_gpu(offkit_images images, const struct target *gpu, bool *chosen);
/* Like target_parse(), but with an error that says what is understood. */
offkit_status parse_gpu(const char *text, struct target *gpu, offkit_error *err);
/* The error for an image that no runtime can load as it is. */
offkit_status refuse_unlinked(offkit_kind kind, offkit_error *err);
