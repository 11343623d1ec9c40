#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <offkit/link.h>

/* Makes one relocatable object of several, with the linker for `host`. */
offkit_status join_objects(struct arena *arena, const offkit_link_options *options,
                           const char *host, const span *objects, size_t count, span *joined,
                           offkit_error *err);
