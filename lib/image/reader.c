#include "image/reader.h"

#include "support/text.h"

#include <stdio.h>

void set_text(char *array, size_t capacity, const char *text)
{
    snprintf(array, capacity, "%s", text);
}

struct elf_symbols visible_symbols(const struct elf *elf)
{
    size_t dynamic = elf_find_type(elf, SHT_DYNSYM);
    return elf_symbols(elf, dynamic ? dynamic : elf_find_type(elf, SHT_SYMTAB));
}

bool is_region(const struct elf_symbol *symbol)
{
    return symbol->type == STT_FUNC && symbol->section != SHN_UNDEF &&
           starts_with(symbol->name, REGION_PREFIX);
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

bool take_note(span *notes, struct note *note)
{
    enum { HEADER_SIZE = 12 };
    uint64_t owner_size = load_le32(*notes, 0), size = load_le32(*notes, 4);
    uint64_t contents_at = HEADER_SIZE + align_up(owner_size, 4);
    if (!span_slice(*notes, contents_at, size, &note->contents))
        return false;
    note->type = load_le32(*notes, 8);
    note->owner = span_trim_zeros(span_first(span_from(*notes, HEADER_SIZE), owner_size));
    *notes = span_from(*notes, contents_at + align_up(size, 4));
    return true;
}
