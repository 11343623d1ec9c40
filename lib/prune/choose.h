/* Which images of a set of alternatives some GPUs need. */
#pragma once

#include "container/select.h"

#include <offkit/prune.h>

/* Who picks among the alternatives. */
enum chooser {
    BY_DRIVER,       /* CUDA and HIP take the best that fits */
    BY_LIBOMPTARGET, /* takes the first that fits */
    BY_LINKER,       /* builds an image for each arch, so anything that fits may be needed */
};

struct audience {
    VEC(struct device) devices;
    bool keep_ptx;
    size_t *served; /* for each named GPU, the sets that had code for it */
};

offkit_status audience_open(struct arena *arena, const offkit_prune_options *options,
                            struct audience *audience, offkit_error *err);
/* Sets each image's fate, which is at its index in `fates`. It may drop them all. */
void choose_fates(struct audience *audience, offkit_images images, enum chooser chooser,
                  offkit_fate *fates);
/* If they are all dropped, keeps the nearest. */
void keep_filler(const struct audience *audience, offkit_images images, offkit_fate *fates);
/* Whether the image is code for a GPU, of a kind whose rules are known. */
bool is_gpu_code(const offkit_image *image);
