/* A view of an ELF file of either class and byte order. It allocates nothing, so it can be opened
 * on each of a library's thousands of cubins and shared between threads. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <elf.h>

#define ELF_MAGIC SPAN_LITERAL(ELFMAG)

struct elf {
    span bytes;
    bool is_64, big_endian;
    uint8_t os_abi, abi_version;
    uint16_t type, machine;
    uint32_t flags;
    size_t section_count, segment_count, names_index;
    span section_table, segment_table, names;
};

struct elf_section {
    const char *name;
    uint32_t name_offset, type, link, info;
    uint64_t flags, address, offset, size, alignment, entry_size;
    span bytes; /* empty if the section has none in the file */
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, file_size, memory_size, alignment;
};

struct elf_symbol {
    const char *name; /* "" if its offset is out of bounds */
    uint32_t name_offset;
    uint8_t binding, type, other;
    uint32_t section; /* SHN_UNDEF, an index, or ELF_NO_SECTION plus a reserved number */
    uint64_t value, size;
};

#define ELF_NO_SECTION 0xffff0000U
#define ELF_COMMON (ELF_NO_SECTION + SHN_COMMON)
#define ELF_AMDGPU_LDS (ELF_NO_SECTION + SHN_LOPROC)

struct elf_symbols {
    const struct elf *elf;
    size_t count;
    span table, names, extended_indices;
};

struct elf_relocation {
    uint64_t offset;
    uint32_t type, symbol;
    int64_t addend;
    bool has_addend; /* otherwise it is stored at the place */
};

struct elf_note {
    uint32_t type;
    span owner, contents;
};

struct elf_dynamic {
    uint64_t tag, value;
};

/* Checks the header and the bounds of every section, so that the accessors cannot fail. */
offkit_status elf_open(span bytes, struct elf *elf, offkit_error *err);
/* The end of the last table or section: the file's size without any padding after it. */
uint64_t elf_extent(const struct elf *elf);

/* An index out of range gives an all-zero record with the name "". */
struct elf_section elf_section(const struct elf *elf, size_t index);
struct elf_segment elf_segment(const struct elf *elf, size_t index);
/* The index of the first section of that name or type, or 0. */
size_t elf_find_section(const struct elf *elf, const char *name);
size_t elf_find_type(const struct elf *elf, uint32_t type);
/* The file's bytes from a virtual address to the end of its segment; empty if it has none. */
span elf_bytes_at(const struct elf *elf, uint64_t address);

/* The symbol table in section `index`; empty if that is no symbol table. */
struct elf_symbols elf_symbols(const struct elf *elf, size_t index);
/* The table that says most: .symtab, or in a stripped file .dynsym. */
struct elf_symbols elf_all_symbols(const struct elf *elf);
struct elf_symbol elf_symbol(const struct elf_symbols *symbols, size_t index);
/* Its value, without the bit that marks ARM's Thumb code. */
uint64_t elf_symbol_place(const struct elf *elf, const struct elf_symbol *symbol);

/* The number of relocations in a section; 0 unless it is SHT_REL or SHT_RELA. */
size_t elf_relocation_count(const struct elf *elf, const struct elf_section *section);
struct elf_relocation elf_relocation(const struct elf *elf, const struct elf_section *section,
                                     size_t index);

/* Each takes a record off the front of a section's bytes. False at the end, or at a record that is
 * cut short and so stays there. */
bool elf_take_note(const struct elf *elf, span *notes, struct elf_note *note);
bool elf_take_dynamic(const struct elf *elf, span *table, struct elf_dynamic *entry);
/* What follows `stem`, such as "libc.so.", in the name of a library that it needs; or "". */
const char *elf_needed_version(const struct elf *elf, const char *stem);

static inline unsigned elf_word_size(const struct elf *elf)
{
    return elf->is_64 ? 8 : 4;
}

static inline uint64_t elf_load(const struct elf *elf, span bytes, uint64_t offset, unsigned width)
{
    return load_uint(bytes, offset, width, elf->big_endian);
}

/* The size of <elf.h>'s record `type` (Ehdr, Shdr, Sym...), and one of its fields, in this file's
 * class and byte order. */
#define ELF_SIZE(elf, type) ((elf)->is_64 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))
#define ELF_FIELD(type, field) offsetof(type, field), sizeof(((type *)0)->field)
#define ELF_GET(elf, record, type, field)                                                          \
    ((elf)->is_64 ? elf_load(elf, record, ELF_FIELD(Elf64_##type, field))                          \
                  : elf_load(elf, record, ELF_FIELD(Elf32_##type, field)))
#define ELF_SET(elf, record, type, field, value)                                                   \
    ((elf)->is_64 ? elf_store(elf, record, ELF_FIELD(Elf64_##type, field), value)                  \
                  : elf_store(elf, record, ELF_FIELD(Elf32_##type, field), value))

static inline void elf_store(const struct elf *elf, uint8_t *record, size_t offset, unsigned width,
                             uint64_t value)
{
    store_uint(record + offset, width, elf->big_endian, value);
}
