#include "image/reader.h"

#include "support/text.h"

#include <stdio.h>

void set_text(char *array, size_t capacity, const char *text)
{
    snprintf(array, capacity, "%s", text);
}

offkit_symbol blank_symbol(const char *name, offkit_symbol_kind kind)
{
    offkit_symbol symbol = {name, kind};
    symbol.registers = symbol.scalar_registers = symbol.spills = OFFKIT_UNKNOWN;
    symbol.shared = symbol.stack = symbol.max_threads = OFFKIT_UNKNOWN;
    symbol.local_memory = symbol.constant_memory = OFFKIT_UNKNOWN;
    return symbol;
}

offkit_symbol *add_symbol(struct listing *listing, const char *name, offkit_symbol_kind kind)
{
    offkit_symbol *symbol = NEW(listing->arena, offkit_symbol, 1);
    if (!name || !symbol || !PUSH(listing->arena, &listing->symbols, symbol))
        return NULL;
    *symbol = blank_symbol(name, kind);
    return symbol;
}

/* ELF records no alignment for a symbol, but its section's and its address are both multiples. */
static uint32_t alignment_of(const struct elf_symbol *symbol, const struct elf_section *section)
{
    uint64_t multiples = symbol->value | section->alignment | 1U << 31;
    /* These have no address yet, and give their alignment in its place. */
    bool is_unplaced = symbol->section == ELF_COMMON || symbol->section == ELF_AMDGPU_LDS;
    return is_unplaced || section->alignment ? 1U << __builtin_ctzll(multiples) : 1;
}

offkit_status add_elf_symbol(struct listing *listing, const struct elf *elf,
                             const struct elf_symbol *source, offkit_symbol_kind kind,
                             offkit_symbol **added, offkit_error *err)
{
    offkit_symbol *symbol = *added = add_symbol(listing, source->name, kind);
    NEED(symbol);
    symbol->weak = source->binding == STB_WEAK;
    symbol->local = source->binding == STB_LOCAL;
    symbol->size = source->size;
    if (source->section == SHN_UNDEF)
        return OFFKIT_OK;
    struct elf_section section = elf_section(elf, source->section);
    uint64_t offset = elf_symbol_place(elf, source) - (elf->type == ET_REL ? 0 : section.address);
    if (section.bytes.size && source->size &&
        !span_slice(section.bytes, offset, source->size, &symbol->contents))
        return malformed(err, "symbol '%s' lies outside its section, %s", source->name,
                         section.name);
    if (kind == OFFKIT_SYMBOL_VARIABLE)
        symbol->alignment = alignment_of(source, &section);
    return OFFKIT_OK;
}

static struct elf_symbols visible_symbols(const struct elf *elf)
{
    size_t dynamic = elf_find_type(elf, SHT_DYNSYM);
    return elf_symbols(elf, dynamic ? dynamic : elf_find_type(elf, SHT_SYMTAB));
}

offkit_status open_symbols(span bytes, struct elf *elf, struct elf_symbols *symbols,
                           offkit_error *err)
{
    TRY(elf_open(bytes, elf, err));
    *symbols = visible_symbols(elf);
    /* Linkers let names share their endings, but never to this degree. */
    uint64_t total = 0, limit = 16 * (uint64_t)bytes.size;
    for (size_t i = 1; i < symbols->count; i++) {
        struct elf_symbol symbol = elf_symbol(symbols, i);
        if (symbol.name_offset >= symbols->names.size)
            return malformed(err, "the name of symbol %zu is outside the name table", i);
        total += strlen(symbol.name);
        if (total > limit)
            return malformed(err, "the names of the symbols overlap");
    }
    return OFFKIT_OK;
}

bool is_needed(const struct elf_symbol *symbol)
{
    return symbol->section == SHN_UNDEF && symbol->binding == STB_GLOBAL && *symbol->name;
}

bool is_region(const struct elf_symbol *symbol)
{
    /* Host code has a fallback for each region under the same name, but keeps it local. */
    return symbol->type == STT_FUNC && symbol->section != SHN_UNDEF &&
           symbol->binding != STB_LOCAL && starts_with(symbol->name, REGION_PREFIX);
}

bool defines_regions(const struct elf *elf)
{
    struct elf_symbols symbols = visible_symbols(elf);
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        if (is_region(&symbol))
            return true;
    }
    return false;
}

bool is_constant_section(const struct elf_section *section)
{
    return (section->flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC ||
           starts_with(section->name, ".data.rel.ro");
}
