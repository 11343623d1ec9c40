#pragma once

#include "base/map.h"
#include "image/reader.h"

/* Fills in the kernels that a metadata note describes. `kernels` maps the name of a descriptor to
 * its kernel's place in the listing. */
offkit_status amdgpu_read_metadata(span note, const struct map *kernels, struct listing *listing,
                                   offkit_error *err);
