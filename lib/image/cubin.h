/* What the readers of a cubin share. Its .nv.info and .nv.compat sections are lists of records:
 *
 *     u8 format, u8 attribute, u16 value; in format 4, `value` more bytes follow */
#pragma once

#include "elf/read.h"

/* The symbol type of variables before a device link. */
enum { STT_CUDA_OBJECT = 13 };

/* The attributes of .nv.info, and their data. */
enum {
    INFO_MAX_THREADS = 0x05,      /* u32 x, y, z */
    INFO_PARAMETER_BANK = 0x0a,   /* u32 symbol, u16 offset, u16 size */
    INFO_EXTERNALS = 0x0f,        /* a u32 for each symbol */
    INFO_REQUIRED_THREADS = 0x10, /* u32 x, y, z */
    INFO_FRAME = 0x11,            /* u32 symbol, u32 bytes */
    INFO_STACK = 0x12,            /* likewise */
    INFO_PARAMETER = 0x17,        /* u32, u16 ordinal, u16 offset, u32 with the size from bit 18 */
    INFO_MOST_STACK = 0x23,       /* u32 symbol, u32 bytes */
    INFO_REGISTERS = 0x2f,        /* u32 symbol, u32 count */
    INFO_LARGE_PARAMETER = 0x45,  /* as INFO_PARAMETER, with the size in the low 16 bits */
};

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
    bool unescaped = symbol->type == STT_FUNC && symbol->section == ELF_COMMON;
    return unescaped ? SHN_COMMON : symbol->section;
}
