/* What the readers of a cubin share. Its .nv.info and .nv.compat sections are lists of records:
 *
 *     u8 format, u8 attribute, u16 value; in format 4, `value` more bytes follow */
#pragma once

#include "elf/read.h"

/* The symbol type of variables before a device link. */
enum { STT_CUDA_OBJECT = 13 };

struct cubin_record {
    uint8_t attribute;
    uint16_t value;
    span data;
};

/* False at the end, or at a record that is cut short and so stays in `*records`. */
bool cubin_take_record(span *records, struct cubin_record *record);

/* In a huge cubin, ptxas does not escape the one section index that also means "common". */
static inline uint32_t cubin_section_of(const struct elf_symbol *symbol)
{
    bool unescaped = symbol->type == STT_FUNC && symbol->section == ELF_NO_SECTION + SHN_COMMON;
    return unescaped ? SHN_COMMON : symbol->section;
}
