#include "elf/pointers.h"

#include <stdlib.h>

/* A section and an offset in an object; section 0 and an address in a linked file. */
struct elf_place {
    uint64_t section, offset;
};

struct elf_fixup {
    struct elf_place place;
    struct elf_relocation relocation;
};

struct elf_landmark {
    struct elf_place place;
    const char *name;
};

/* Both kinds of record begin with their place. */
static int compare_places(const void *a, const void *b)
{
    const struct elf_place *first = a, *second = b;
    if (first->section != second->section)
        return first->section < second->section ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static struct elf_place place_of(const struct elf *elf, uint64_t section, uint64_t offset)
{
    return (struct elf_place){elf->type == ET_REL ? section : 0, offset};
}

static offkit_status gather_fixups(struct arena *arena, bool (*wanted)(const struct elf_section *),
                                   struct elf_pointers *pointers, offkit_error *err)
{
    const struct elf *elf = pointers->elf;
    uint64_t lowest = UINT64_MAX, highest = 0, examined = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if (wanted(&section)) {
            lowest = MIN_OF(lowest, section.address);
            highest = MAX_OF(highest, section.address + section.size);
        }
    }
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section table = elf_section(elf, i), target = elf_section(elf, table.info);
        size_t count = elf_relocation_count(elf, &table);
        if (!count || !(elf->type == ET_REL ? wanted(&target) : table.flags & SHF_ALLOC))
            continue;
        if ((examined += table.size) > elf->bytes.size)
            return malformed(err, "the relocation sections overlap");
        for (size_t j = 0; j < count; j++) {
            struct elf_relocation relocation = elf_relocation(elf, &table, j);
            if (relocation.type && relocation.offset >= lowest && relocation.offset < highest)
                NEED(PUSH(
                    arena, &pointers->fixups,
                    (struct elf_fixup){place_of(elf, table.info, relocation.offset), relocation}));
        }
    }
    return OFFKIT_OK;
}

static offkit_status gather_landmarks(struct arena *arena, struct elf_pointers *pointers,
                                      offkit_error *err)
{
    for (size_t i = 1; i < pointers->named_by.count; i++) {
        struct elf_symbol symbol = elf_symbol(&pointers->named_by, i);
        if ((symbol.type == STT_OBJECT || symbol.type == STT_FUNC) && symbol.section != SHN_UNDEF &&
            *symbol.name)
            NEED(PUSH(arena, &pointers->landmarks,
                      (struct elf_landmark){place_of(pointers->elf, symbol.section, symbol.value),
                                            symbol.name}));
    }
    return OFFKIT_OK;
}

offkit_status elf_pointers_open(struct arena *arena, const struct elf *elf,
                                bool (*wanted)(const struct elf_section *),
                                struct elf_pointers *pointers, offkit_error *err)
{
    size_t table = elf_find_type(elf, elf->type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM);
    *pointers = (struct elf_pointers){elf, elf_symbols(elf, table), elf_all_symbols(elf)};
    TRY(gather_fixups(arena, wanted, pointers, err));
    TRY(gather_landmarks(arena, pointers, err));
    if (pointers->fixups.count)
        qsort(pointers->fixups.items, pointers->fixups.count, sizeof(struct elf_fixup),
              compare_places);
    if (pointers->landmarks.count)
        qsort(pointers->landmarks.items, pointers->landmarks.count, sizeof(struct elf_landmark),
              compare_places);
    return OFFKIT_OK;
}

static const void *find(struct elf_place place, const void *records, size_t count, size_t size)
{
    return count ? bsearch(&place, records, count, size, compare_places) : NULL;
}

struct elf_pointee elf_follow(const struct elf_pointers *pointers, size_t index, uint64_t offset)
{
    const struct elf *elf = pointers->elf;
    struct elf_section section = elf_section(elf, index);
    uint64_t value = elf_load(elf, section.bytes, offset, elf_word_size(elf));
    const struct elf_fixup *fixup =
        find(place_of(elf, index, section.address + offset), pointers->fixups.items,
             pointers->fixups.count, sizeof *fixup);
    if (!fixup && (!value || elf->type == ET_REL))
        return (struct elf_pointee){.is_null = !value};

    struct elf_symbol base =
        elf_symbol(&pointers->relocated_by, fixup ? fixup->relocation.symbol : 0);
    if (fixup && fixup->relocation.has_addend)
        value = (uint64_t)fixup->relocation.addend;
    struct elf_pointee pointee = {
        .symbol = *base.name && base.type != STT_SECTION && !value ? base.name : NULL};
    if (*base.name && base.section == SHN_UNDEF)
        return pointee;

    value += base.value;
    const struct elf_landmark *landmark =
        find(place_of(elf, base.section, value), pointers->landmarks.items,
             pointers->landmarks.count, sizeof *landmark);
    if (landmark && !pointee.symbol)
        pointee.symbol = landmark->name;
    pointee.has_address = elf->type != ET_REL;
    pointee.address = value;
    pointee.bytes = pointee.has_address ? elf_bytes_at(elf, value)
                                        : span_from(elf_section(elf, base.section).bytes, value);
    return pointee;
}
