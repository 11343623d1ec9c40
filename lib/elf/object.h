/* A relocatable ELF object being extended. Its sections keep their numbers, so whatever refers to
 * them stays right, and their bytes are copied from file to file. */
#pragma once

#include "base/rope.h"
#include "elf/read.h"

struct object_section {
    struct elf_section
        header; /* `offset` orders the sections in the file; `size` is for SHT_NOBITS */
    struct rope contents;
};

struct object {
    struct arena *arena;
    struct elf elf;
    VEC(struct object_section) sections;
};

offkit_status object_open(struct arena *arena, const struct input *input, span bytes,
                          struct object *object, offkit_error *err);
/* Adds an empty section, of which `header` gives all but the place. Pointers to sections do not
 * survive this. */
offkit_status object_add_section(struct object *object, struct elf_section header, size_t *index,
                                 offkit_error *err);
/* Empties a section, and returns its contents for filling again. */
struct rope *object_clear_section(struct object *object, size_t index);
offkit_status object_write(const struct object *object, struct rope *out, offkit_error *err);

/* Writes a section header. `record` has room for one. */
void elf_store_section(const struct elf *elf, const struct elf_section *section, uint8_t *record);
