/* What each kind of image implements, and what the kinds share. */
#pragma once

#include "elf/read.h"
#include "image/image.h"

/* Compilers name the kernel for an OpenMP target region with this prefix. */
#define REGION_PREFIX "__omp_offloading_"

/* `identity` arrives with its kind and that kind's usual runtime, and otherwise zero. */
typedef offkit_status identify_function(span bytes, struct identity *identity, offkit_error *err);
identify_function amdgpu_identify, bitcode_identify, cpu_identify, cubin_identify, ptx_identify,
    spirv_identify;

bool is_bitcode(span bytes);
bool is_ptx(span bytes);
bool is_spirv(span bytes);

#define SET_TEXT(array, text) set_text(array, sizeof(array), text)
void set_text(char *array, size_t capacity, const char *text);

/* The table that a loader or linker would use: .dynsym if there is one, else .symtab. */
struct elf_symbols visible_symbols(const struct elf *elf);
bool is_region(const struct elf_symbol *symbol);
bool defines_regions(const struct elf *elf);

struct note {
    uint32_t type;
    span owner, contents;
};

/* Takes the first note from the bytes of a note section. False at the end. */
bool take_note(span *notes, struct note *note);
