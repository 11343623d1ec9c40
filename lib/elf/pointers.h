/* Following the pointers stored in an ELF file. In an object or a position-independent file, what
 * a pointer holds is in a relocation rather than in its own bytes. */
#pragma once

#include "base/arena.h"
#include "elf/read.h"

struct elf_pointers {
    const struct elf *elf;
    struct elf_symbols relocated_by, named_by;
    VEC(struct elf_fixup) fixups;       /* sorted by place */
    VEC(struct elf_landmark) landmarks; /* the defined symbols, sorted by place */
};

struct elf_pointee {
    bool is_null;
    const char *symbol; /* the one defined exactly there, or undefined and referred to; or NULL */
    bool has_address;   /* only in a linked file */
    uint64_t address;
    span bytes; /* from there on, if they are in the file */
};

/* Gathers the relocations of the sections for which `wanted` is true. */
offkit_status elf_pointers_open(struct arena *arena, const struct elf *elf,
                                bool (*wanted)(const struct elf_section *),
                                struct elf_pointers *pointers, offkit_error *err);
/* What the pointer at `offset` in section `index` points at. */
struct elf_pointee elf_follow(const struct elf_pointers *pointers, size_t index, uint64_t offset);
