/* What an OpenMP image's dynamic relocations mean for wrapping it. */
#include "register/plan.h"

#include "support/text.h"

#include <stdlib.h>

static bool is_writable_variable(const struct elf *elf, const struct elf_symbol *symbol)
{
    struct elf_section section = elf_section(elf, symbol->section);
    return symbol->type == STT_OBJECT && (section.flags & SHF_WRITE) &&
           !starts_with(section.name, ".data.rel.ro");
}

/* The CPU device loads each image, once for each device, into the program's own namespace. Code
 * that looks its own symbol up there finds the first copy, or a stranger of the same name. That
 * does no harm for an inline function or a vtable. */
static offkit_status check_reference(const struct elf *elf, const struct elf_symbol *symbol,
                                     offkit_error *err)
{
    if (symbol->section == SHN_UNDEF || symbol->binding == STB_LOCAL ||
        ELF64_ST_VISIBILITY(symbol->other) != STV_DEFAULT)
        return OFFKIT_OK;
    if (!is_writable_variable(elf, symbol) &&
        !(symbol->type == STT_FUNC && symbol->binding == STB_GLOBAL))
        return OFFKIT_OK;
    return invalid(err, "its code could reach another image's or device's copy of '%s'; %s",
                   symbol->name,
                   symbol->binding == STB_GNU_UNIQUE ? "compile it with -fno-gnu-unique"
                                                     : "link it with -Wl,-Bsymbolic");
}

static int compare_offsets(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

offkit_status source_read_relocations(struct arena *arena, struct source *source, offkit_error *err)
{
    enum { MOST_SEGMENTS = 64 };
    struct elf elf;
    uint64_t examined = 0;
    TRY(elf_open(source->bytes, &elf, err));
    if (elf.segment_count > MOST_SEGMENTS)
        return failure(err, OFFKIT_LIMIT, "has more than %d segments", MOST_SEGMENTS);
    struct elf_symbols symbols = elf_symbols(&elf, elf_find_type(&elf, SHT_DYNSYM));
    for (size_t i = 1; i < elf.section_count; i++) {
        struct elf_section table = elf_section(&elf, i);
        size_t count = table.flags & SHF_ALLOC ? elf_relocation_count(&elf, &table) : 0;
        if (count && (examined += table.size) > elf.bytes.size)
            return malformed(err, "the relocation sections overlap");
        for (size_t j = 0; j < count; j++) {
            struct elf_relocation relocation = elf_relocation(&elf, &table, j);
            struct elf_symbol symbol = elf_symbol(&symbols, relocation.symbol);
            span place = elf_bytes_at(&elf, relocation.offset);
            if (source_image(source)->kind == OFFKIT_KIND_ELF)
                TRY(check_reference(&elf, &symbol, err));
            NEED(!place.size || PUSH(arena, &source->relocated, span_offset(elf.bytes, place)));
        }
    }
    if (source->relocated.count)
        qsort(source->relocated.items, source->relocated.count, sizeof(uint64_t), compare_offsets);
    return OFFKIT_OK;
}

bool source_relocates(const struct source *source, span part)
{
    uint64_t start = span_offset(source->bytes, part);
    size_t low = 0;
    for (size_t high = source->relocated.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (source->relocated.items[middle] < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < source->relocated.count && source->relocated.items[low] - start < part.size;
}
