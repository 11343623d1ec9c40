/* Finding the addresses that an ELF image holds. */
#include "analyze/diff/elf_image.h"

#include "image/cubin.h"
#include "support/text.h"

#include <stdlib.h>

void add_reference(struct elf_image *image, struct reference reference)
{
    (void)PUSH(image->scratch, &image->references, reference);
}

/* How far a relocation's addend is from the datum that is meant, since it counts from the PC. */
static int64_t bias_of(const struct elf *elf, uint32_t type, bool in_code)
{
    enum { AMDGPU_REL32_LOW = 10, AMDGPU_REL32_HIGH = 11 };
    if (elf->machine == EM_X86_64 && in_code && (type == R_X86_64_PC32 || type == R_X86_64_PLT32))
        return -4;
    if (elf->machine == EM_AMDGPU)
        return type == AMDGPU_REL32_LOW ? 4 : type == AMDGPU_REL32_HIGH ? 12 : 0;
    return 0;
}

static uint64_t hash_undefined(const struct elf_symbol *symbol)
{
    return hash_name(span_of(symbol->name, strnlen(symbol->name, 4 * KIB)));
}

static void read_relocations(struct elf_image *image, const struct elf_section *table)
{
    const struct elf *elf = &image->elf;
    const struct area *area = table->info < elf->section_count ? image->area_of[table->info] : NULL;
    struct elf_symbols symbols = elf_symbols(elf, table->link);
    if (image->is_placed ? !(table->flags & SHF_ALLOC) : !area)
        return;
    uint64_t base = area && !image->is_placed ? area->start : 0;
    for (size_t i = 0, count = elf_relocation_count(elf, table); i < count; i++) {
        struct elf_relocation relocation = elf_relocation(elf, table, i);
        struct elf_symbol symbol = elf_symbol(&symbols, relocation.symbol);
        uint64_t addend = (uint64_t)relocation.addend;
        struct reference reference = {base + relocation.offset, 0, address_of(image, &symbol),
                                      relocation.type};
        if (image->is_placed && relocation.has_addend)
            reference.mask = elf->is_64 ? UINT64_MAX : UINT32_MAX;

        if (image->is_placed && !relocation.symbol && relocation.has_addend)
            reference.target = addend;
        else if (reference.target == NO_TARGET)
            reference.detail = hash_mix(hash_mix(relocation.type, addend), hash_undefined(&symbol));
        else if (symbol.type == STT_SECTION)
            reference.target +=
                addend - (uint64_t)bias_of(elf, relocation.type, area && is_code(area));
        else
            reference.detail = hash_mix(relocation.type, addend);
        add_reference(image, reference);
    }
}

/* Some of a cubin function's attributes hold the numbers of symbols. */
static void read_attributes(struct elf_image *image, const struct area *area)
{
    span info = area->section.bytes;
    for (struct cubin_record record; cubin_take_record(&info, &record);) {
        size_t size = record.attribute == INFO_EXTERNALS        ? record.data.size
                      : record.attribute == INFO_PARAMETER_BANK ? MIN_OF(record.data.size, 4)
                                                                : 0;
        for (size_t at = 0; at < size; at += 4) {
            struct elf_symbol symbol = elf_symbol(&image->symbols, load_le32(record.data, at));
            uint64_t place = area->start + span_offset(area->section.bytes, record.data) + at;
            add_reference(
                image, (struct reference){place, UINT32_MAX, NO_TARGET, hash_undefined(&symbol)});
        }
    }
}

static void read_descriptor(struct elf_image *image, const struct extent *descriptor)
{
    enum { DISTANCE_TO_CODE = 16 };
    uint64_t code = descriptor->start + load_le64(bytes_of(descriptor), DISTANCE_TO_CODE);
    add_reference(image,
                  (struct reference){descriptor->start + DISTANCE_TO_CODE, UINT64_MAX, code});
}

static int compare_references(const void *a, const void *b)
{
    const struct reference *first = a, *second = b;
    if (first->place != second->place)
        return first->place < second->place ? -1 : 1;
    return (first->detail > second->detail) - (first->detail < second->detail);
}

offkit_status find_references(struct elf_image *image, offkit_error *err)
{
    for (size_t i = 1; i < image->elf.section_count; i++) {
        struct elf_section section = elf_section(&image->elf, i);
        if (section.type == SHT_REL || section.type == SHT_RELA)
            read_relocations(image, &section);
    }
    FOR_EACH (area, image->areas)
        if (starts_with(area->section.name, ".nv.info."))
            read_attributes(image, area);
    FOR_EACH (extent, image->extents) {
        if (is_code(extent->area))
            scan_machine_code(image, extent);
        else if (image->is_placed && is_descriptor(image, &extent->symbol))
            read_descriptor(image, extent);
    }
    NEED(!image->scratch->failed);
    if (image->references.count)
        qsort(image->references.items, image->references.count, sizeof(struct reference),
              compare_references);
    return OFFKIT_OK;
}
