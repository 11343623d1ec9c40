/* Images outside any container, and the labels that people give them. */
#pragma once

#include "container/container.h"

/* Makes `container`, whose place and bytes are set, the holder of those bytes as one image. */
offkit_status bare_adopt(struct arena *arena, struct container *container,
                         const struct identity *identity, offkit_error *err);
/* Applies "triple=T,arch=A,kind=K,KEY=VALUE" to a bare image, as llvm-offload-binary would. */
offkit_status bare_label(struct arena *arena, struct image *image, const struct identity *identity,
                         const char *label, offkit_error *err);
/* Fails if the image's triple or arch contradicts its contents. */
offkit_status image_check_label(const offkit_image *image, const struct identity *identity,
                                offkit_error *err);
