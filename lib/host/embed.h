#pragma once

#include "container/container.h"
#include "elf/object.h"

/* Gives the object a section for each slot. Sections of the same IDs are refilled in order if
 * `replace` is set, and are otherwise an error. */
offkit_status embed_bundle(struct object *object, offkit_images slots, bool replace,
                           offkit_error *err);
