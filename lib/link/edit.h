/* Changes to a host object's names and symbols. */
#pragma once

#include "elf/object.h"

/* An object with only an empty symbol table, for the same machine as `model`. */
offkit_status object_open_blank(struct arena *arena, const struct elf *model, struct object *object,
                                offkit_error *err);
/* Defines a hidden global variable at the start of a section. */
offkit_status object_define(struct object *object, span name, size_t section, offkit_error *err);
/* Renames the section of a wrapper's images, which `ld -r` would mix with unlinked code. */
void object_make_relocatable(struct object *object);
/* Drops the device code that awaited a link, and gives the entries a table of their own. */
offkit_status object_seal(struct object *object, offkit_error *err);
