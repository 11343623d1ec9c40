/* The CPU device runtime (runtime.c), as a relocatable object for the device link. An image that
 * takes it must be linked with libomp and the C library. */
#pragma once

#include "base/span.h"

/* Empty if this build has none for the triple's CPU. */
span cpu_runtime_object(const char *triple);

/* Whether the object defines `name`. Its definitions are weak, so it can join any link in which
 * one of them is undefined. */
bool cpu_runtime_defines(span object, const char *name);
