/* Cutting up an ELF image: a cubin, an AMDGPU code object or code for a CPU.
 *
 * The sections that matter are areas in one address space. Symbols divide the areas into extents,
 * and what lies between symbols is divided wherever a reference points. */
#pragma once

#include "analyze/diff/digest.h"
#include "elf/read.h"
#include "support/text.h"

#define NO_TARGET UINT64_MAX

struct area {
    struct elf_section section;
    size_t index;
    uint64_t start, end;
    uint64_t name_hash;
};

struct extent {
    uint64_t start, end;
    const struct area *area;
    struct elf_symbol symbol; /* its name is NULL if there is none */
    size_t piece;
};

/* An address that is stored in the image, or that the loader will store there. */
struct reference {
    uint64_t place;
    uint64_t mask;   /* the bits that hold it, in the eight bytes from `place` */
    uint64_t target; /* or NO_TARGET */
    uint64_t detail; /* whatever else tells it from another */
};

/* A cubin's constant bank 3 holds __constant__ variables, and bank 4 the addresses of all others.
 */
struct bank {
    uint64_t start, size;
};

struct elf_image {
    struct cutter *cutter;
    struct arena *scratch;
    struct elf elf;
    struct elf_symbols symbols;
    bool is_placed;              /* a linker has given the sections addresses */
    VEC(struct area) areas;      /* in order of address */
    const struct area **area_of; /* by section; NULL for one that is no area */
    VEC(struct extent) extents;  /* in order of address */
    VEC(struct reference) references;
    struct bank constants, addresses;
};

/* Finds the areas, and digests the header and the other sections. */
offkit_status read_sections(struct elf_image *image, offkit_error *err);
/* Adds what a cubin's .nv.info says of each function to that function's piece. */
offkit_status read_module_attributes(struct elf_image *image, offkit_error *err);
/* In a cubin, the code of the function that an area belongs to; else NULL. */
const struct area *owner_of(const struct elf_image *image, const struct area *area);
/* Whether a symbol lies in such an area, as `_param` does among a kernel's constants. */
bool has_owner(const struct elf_image *image, const struct elf_symbol *symbol);
/* Where a symbol lies, or NO_TARGET. */
uint64_t address_of(const struct elf_image *image, const struct elf_symbol *symbol);
/* The last extent that starts at or before the address, or NULL. */
const struct extent *extent_at(const struct elf_image *image, uint64_t address);

static inline span bytes_of(const struct extent *extent)
{
    span rest = span_from(extent->area->section.bytes, extent->start - extent->area->start);
    return span_first(rest, extent->end - extent->start);
}

static inline bool is_code(const struct area *area)
{
    return area->section.flags & SHF_EXECINSTR;
}

/* An AMDGPU kernel `k` has a descriptor `k.kd`. */
static inline bool is_descriptor(const struct elf_image *image, const struct elf_symbol *symbol)
{
    return image->elf.machine == EM_AMDGPU && symbol->name && ends_with(symbol->name, ".kd");
}

/* Finds every reference, and sorts them by place. */
offkit_status find_references(struct elf_image *image, offkit_error *err);
/* A failed allocation is left for the arena to remember. */
void add_reference(struct elf_image *image, struct reference reference);
/* Finds the addresses in instructions. */
void scan_machine_code(struct elf_image *image, const struct extent *code);
void scan_x86(struct elf_image *image, const struct extent *code);
/* Whether code is only what a linker puts between functions. */
bool is_padding(const struct elf *elf, span code);
