/* How libomptarget's choice of an image differs from a driver's, release by release. */
#pragma once

#include "target/target.h"

/* Of the images that fit a GPU, it loads the first, or else the last. */
bool libomptarget_takes_last(unsigned llvm);
/* It judges a cubin by its numbers alone: it knows neither `a`, embedded GPUs nor old names. */
bool fits_by_numbers(const struct target *gpu, const struct target *cubin);
/* Why it passes over an image whatever the GPU, and what to do; "" if it does not. `version` is a
 * cubin's ELF ABI or a code object's version. */
struct refusal libomptarget_refusal(unsigned llvm, offkit_kind kind, const struct target *image,
                                    unsigned version);
