/* What each kind of image implements, and what the kinds share. */
#pragma once

#include "elf/read.h"
#include "image/image.h"

/* Compilers name the kernel for an OpenMP target region with this prefix. */
#define REGION_PREFIX "__omp_offloading_"
/* For HIP, the name of a managed variable's first value ends with this. */
#define MANAGED_SUFFIX ".managed"
/* And a variable with this prefix only marks its translation unit. */
#define UNIT_ID_PREFIX "__hip_cuid_"

/* `identity` arrives with its kind and that kind's usual runtime, and otherwise zero. */
typedef offkit_status identify_function(span bytes, struct identity *identity, offkit_error *err);
identify_function amdgpu_identify, bitcode_identify, cpu_identify, cubin_identify, ptx_identify,
    spirv_identify;

struct listing {
    struct arena *arena;
    VEC(offkit_symbol *) symbols;
    bool known; /* a reader clears it for a version that it cannot see inside */
};

typedef offkit_status list_function(span bytes, struct listing *listing, offkit_error *err);
list_function amdgpu_list, bitcode_list, cpu_list, cubin_list, ptx_list, spirv_list;

/* A symbol whose figures are all unknown. */
offkit_symbol blank_symbol(const char *name, offkit_symbol_kind kind);
/* Appends one. NULL if memory runs out, as it has if `name` is NULL. */
offkit_symbol *add_symbol(struct listing *listing, const char *name, offkit_symbol_kind kind);
/* Likewise, with the binding, size, alignment and contents of an ELF symbol. */
offkit_status add_elf_symbol(struct listing *listing, const struct elf *elf,
                             const struct elf_symbol *source, offkit_symbol_kind kind,
                             offkit_symbol **added, offkit_error *err);

static inline int64_t figure(uint64_t value)
{
    return value <= INT64_MAX ? (int64_t)value : OFFKIT_UNKNOWN;
}

/* Whether NVIDIA's driver supplies this function to a cubin or to PTX. */
bool cuda_driver_provides(const char *name);

bool is_bitcode(span bytes);
bool is_ptx(span bytes);
bool is_spirv(span bytes);

#define SET_TEXT(array, text) set_text(array, sizeof(array), text)
void set_text(char *array, size_t capacity, const char *text);

/* Opens `bytes` and the table that a loader or linker would use, and checks that walking its names
 * takes linear time. */
offkit_status open_symbols(span bytes, struct elf *elf, struct elf_symbols *symbols,
                           offkit_error *err);
/* Undefined, and not allowed to stay so. */
bool is_needed(const struct elf_symbol *symbol);
bool is_region(const struct elf_symbol *symbol);
bool defines_regions(const struct elf *elf);
/* Whether the program cannot write there, at least once the loader has relocated it. */
bool is_constant_section(const struct elf_section *section);
