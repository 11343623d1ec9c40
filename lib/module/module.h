/* Optional modules: shared objects that cost time to load and need large packages.
 *
 * Module NAME is the file offkit-NAME.so. It exports one constant, `offkit_NAME_module`: a struct
 * of its own design that begins with the `const char *` OFFKIT_VERSION it was built with. */
#pragma once

#include "base/error.h"

#define MODULE_EXPORT __attribute__((visibility("default")))

/* Gives the module's struct. It stays loaded, so asking again is cheap. If it is missing, the
 * status is OFFKIT_ABSENT, and the message says that building it takes `packages`. */
offkit_status module_load(const char *name, const char *packages, const void **interface,
                          offkit_error *err);
