/* The names under which each runtime is found. Both lists end with NULL. */
#pragma once

#include <offkit/base.h>

enum { OLDEST_LIBOMPTARGET = 19 };

/* In the order of the stub's table of functions. */
const char *const *runtime_calls(offkit_runtime runtime);
/* Newest first. */
const char *const *runtime_libraries(offkit_runtime runtime, unsigned llvm);
