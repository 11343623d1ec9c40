#pragma once

#include "command.h"

#include <offkit/check.h>

/* The GPUs in the values of --gpu, each once, with those of this machine for "native". `cuda`
 * overrides what is known of their driver, unless it is 0. They last until the end. */
offkit_devices parse_gpu_lists(struct words lists, unsigned cuda);
