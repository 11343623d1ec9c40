/* Compressing images one by one, for the formats that store them so. */
#pragma once

#include "container/container.h"

struct stored_image {
    struct payload payload; /* the bytes to write */
    offkit_codec codec;
    uint64_t size; /* of what they unpack to */
};

/* Stores each image as the layout asks, in parallel. One that is already stored that way is not
 * touched. In a fatbin, PTX gets the NUL that the driver expects. */
offkit_status images_store(struct arena *arena, const struct layout *layout, offkit_images images,
                           struct stored_image **stored, offkit_error *err);
