#pragma once

#include "container/container.h"

#define FATBIN_SECTION ".nv_fatbin"
#define FATBIN_RELOCATABLE_SECTION "__nv_relfatbin"
#define FATBIN_WRAPPER_SECTION ".nvFatBinSegment"
enum { FATBIN_WRAPPER_MAGIC = 0x466243b1 };
/* The driver reads a fatbin's size as a signed 32-bit number. */
#define LARGEST_FATBIN INT32_MAX

offkit_status fatbin_write(const struct layout *layout, offkit_images images, struct rope *out,
                           offkit_error *err);
/* Sets the image's kind, target and metadata from its `header`, which it checks. */
offkit_status fatbin_apply_label(struct arena *arena, struct image *image, offkit_error *err);
/* Whether the entry's payload is scrambled or of an unknown kind, and so is only ever copied. */
bool fatbin_is_opaque(span header);
/* Whether a header that was kept from another image still fits this one. */
bool fatbin_header_fits(span header, const struct identity *identity);
