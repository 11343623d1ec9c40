/* Which sections of an ELF image say what it does. */
#include "analyze/diff/elf_image.h"

#include "image/cubin.h"
#include "image/message_pack.h"
#include "support/text.h"

#include <stdlib.h>

/* Sections that have no address are given one, this far apart. */
#define SECTION_STRIDE (1ULL << 36)

static bool has_prefix_among(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (starts_with(name, *prefixes))
            return true;
    return false;
}

/* Tables that are read for their meaning elsewhere, and notes for debuggers and for people. */
static bool is_metadata(const struct elf_section *section)
{
    static const char *const names[] = {
        ".debug",
        ".zdebug",
        ".nv_debug",
        ".nv.merc.debug",
        ".nv.merc.nv_debug",
        ".nv.merc.rela.debug",
        ".nv.merc.rela.nv_debug",
        ".nv.merc.symtab",
        ".comment",
        ".note.nv.",
        ".note.gnu.build-id",
        ".gnu_debug",
        ".eh_frame",
        ".sframe",
        ".llvm_addrsig",
        ".relro_padding",
        NULL,
    };
    switch (section->type) {
    case SHT_NULL:
    case SHT_SYMTAB:
    case SHT_SYMTAB_SHNDX:
    case SHT_DYNSYM:
    case SHT_STRTAB:
    case SHT_HASH:
    case SHT_GNU_HASH:
    case SHT_GNU_versym:
    case SHT_GNU_verdef:
    case SHT_GNU_verneed:
    case SHT_GROUP:
    case SHT_REL:
    case SHT_RELA: return true;
    default: return has_prefix_among(section->name, names);
    }
}

/* The needed libraries and the loader's flags. The rest is addresses and paths. */
static uint64_t hash_dynamic(const struct elf *elf, const struct elf_section *dynamic)
{
    span names = elf_section(elf, dynamic->link).bytes, table = dynamic->bytes;
    uint64_t hash = 0;
    for (struct elf_dynamic entry; elf_take_dynamic(elf, &table, &entry);) {
        span name = span_first(span_from(names, entry.value), 256);
        if (entry.tag == DT_NEEDED)
            hash = hash_mix(hash, hash_bytes(span_first(name, span_find(name, span_of("", 1)))));
        else if (entry.tag == DT_SYMBOLIC || entry.tag == DT_FLAGS || entry.tag == DT_FLAGS_1)
            hash = hash_mix(hash, hash_mix(entry.tag, entry.value));
    }
    return hash;
}

static uint64_t hash_message_pack(span bytes)
{
    struct document document = {bytes};
    uint64_t hash = 0;
    while (document.rest.size && !document.damaged) {
        span start = document.rest, text = take_token(&document).text;
        span token = span_first(start, start.size - document.rest.size);
        hash = hash_mix(hash, text.size ? hash_name(text) : hash_bytes(token));
    }
    return hash_mix(hash, hash_bytes(document.rest));
}

/* AMDGPU's notes spell out the kernels' names, in MessagePack. */
static uint64_t hash_amdgpu_notes(const struct elf *elf, span notes)
{
    uint64_t hash = 0;
    for (struct elf_note note; elf_take_note(elf, &notes, &note);)
        hash += hash_mix(note.type, hash_message_pack(note.contents));
    return hash;
}

static offkit_status digest_section(struct elf_image *image, const struct elf_section *section,
                                    offkit_error *err)
{
    struct cutter *cutter = image->cutter;
    const char *name = section->name;
    if (section->type == SHT_DYNAMIC)
        return add_remainder(cutter, ROLE_OTHER, name, 0, hash_dynamic(&image->elf, section), err);
    if (section->type == SHT_NOTE && image->elf.machine == EM_AMDGPU)
        return add_remainder(cutter, ROLE_IMPLIED, name, 0,
                             hash_amdgpu_notes(&image->elf, section->bytes), err);
    /* From sm_100 on, a cubin holds its code a second time, in sections that mirror the others. */
    static const char *const mirrors[] = {".nv.merc.", ".nv.capmerc.", NULL};
    static const char *const tables[] = {".nv.callgraph", ".nv.prototype", ".nv.rel.action", NULL};
    bool is_mirror = has_prefix_among(name, mirrors);
    uint64_t hash = hash_mix(hash_bytes(section->bytes), section->size);
    if (is_mirror && strstr(name, ".nv.global")) /* shares its bytes with the original */
        return OFFKIT_OK;
    return add_remainder(cutter,
                         is_mirror || has_prefix_among(name, tables) ? ROLE_IMPLIED : ROLE_OTHER,
                         is_mirror ? ".nv.merc" : name, section->size, hash, err);
}

static bool is_area(const struct elf_section *section)
{
    if (section->type == SHT_NOTE || section->type == SHT_DYNAMIC ||
        starts_with(section->name, ".nv.merc."))
        return false;
    if (section->type == SHT_NOBITS && section->flags & SHF_TLS) /* takes up no addresses */
        return false;
    return section->flags & SHF_ALLOC || starts_with(section->name, ".nv.info.");
}

static int compare_areas(const void *a, const void *b)
{
    const struct area *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static offkit_status index_areas(struct elf_image *image, offkit_error *err)
{
    if (image->areas.count)
        qsort(image->areas.items, image->areas.count, sizeof(struct area), compare_areas);
    NEED(image->area_of = NEW(image->scratch, const struct area *, image->elf.section_count));
    FOR_EACH (area, image->areas) {
        if (area->end < area->start || (area > image->areas.items && area->start < area[-1].end))
            return malformed(err, "section %s overlaps another in memory", area->section.name);
        image->area_of[area->index] = area;
        if (same_text(area->section.name, ".nv.constant3"))
            image->constants = (struct bank){area->start, area->section.size};
        if (same_text(area->section.name, ".nv.constant4"))
            image->addresses = (struct bank){area->start, area->section.size};
    }
    return OFFKIT_OK;
}

static offkit_status digest_header(struct elf_image *image, offkit_error *err)
{
    const struct elf *elf = &image->elf;
    const uint32_t fields[] = {elf->is_64, elf->big_endian, elf->os_abi, elf->abi_version,
                               elf->type,  elf->machine,    elf->flags};
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment(elf, i);
        TRY(add_remainder(image->cutter, ROLE_IMPLIED, "segments", 0,
                          hash_mix(segment.type, segment.flags), err));
    }
    return add_remainder(image->cutter, ROLE_OTHER, "ELF header", 0,
                         hash_bytes(span_of(fields, sizeof fields)), err);
}

offkit_status read_sections(struct elf_image *image, offkit_error *err)
{
    const struct elf *elf = &image->elf;
    uint64_t total = 0, limit = 16 * (uint64_t)elf->bytes.size;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if ((total += section.bytes.size + strlen(section.name)) > limit)
            return malformed(err, "the ELF sections overlap");
        if (!section.size || is_metadata(&section) ||
            (elf->machine == EM_CUDA && same_text(section.name, ".nv.info")))
            continue;
        uint64_t start = image->is_placed ? section.address : i * SECTION_STRIDE;
        uint64_t size = MIN_OF(section.size, SECTION_STRIDE - 1);
        if (is_area(&section))
            NEED(PUSH(image->scratch, &image->areas,
                      (struct area){section, i, start, start + size, hash_text(section.name)}));
        else
            TRY(digest_section(image, &section, err));
    }
    TRY(index_areas(image, err));
    return digest_header(image, err);
}

static const struct area *area_numbered(const struct elf_image *image, size_t section)
{
    return section < image->elf.section_count ? image->area_of[section] : NULL;
}

const struct area *owner_of(const struct elf_image *image, const struct area *area)
{
    const struct area *owner = area_numbered(image, area->section.info);
    return image->elf.machine == EM_CUDA && !is_code(area) && owner && is_code(owner) ? owner
                                                                                      : NULL;
}

bool has_owner(const struct elf_image *image, const struct elf_symbol *symbol)
{
    const struct area *area = area_numbered(image, cubin_section_of(symbol));
    return area && owner_of(image, area);
}

uint64_t address_of(const struct elf_image *image, const struct elf_symbol *symbol)
{
    const struct area *area = area_numbered(image, cubin_section_of(symbol));
    if (!area || symbol->type == STT_TLS)
        return NO_TARGET;
    uint64_t offset = elf_symbol_place(&image->elf, symbol) - (image->is_placed ? area->start : 0);
    return offset < area->end - area->start ? area->start + offset : NO_TARGET;
}

offkit_status read_module_attributes(struct elf_image *image, offkit_error *err)
{
    span info = elf_section(&image->elf, elf_find_section(&image->elf, ".nv.info")).bytes;
    for (struct cubin_record record; cubin_take_record(&info, &record);) {
        struct elf_symbol symbol = elf_symbol(&image->symbols, load_le32(record.data, 0));
        uint64_t address = address_of(image, &symbol);
        bool is_of_function = record.attribute == INFO_FRAME || record.attribute == INFO_STACK ||
                              record.attribute == INFO_MOST_STACK ||
                              record.attribute == INFO_REGISTERS;
        uint64_t hash = hash_mix((uint64_t)record.attribute << 16 | record.value,
                                 hash_bytes(span_from(record.data, is_of_function ? 4 : 0)));
        if (is_of_function && symbol.type == STT_FUNC && address != NO_TARGET)
            piece_at(image->cutter, extent_at(image, address)->piece)->hash += hash;
        else
            TRY(add_remainder(image->cutter, ROLE_IMPLIED, ".nv.info", 0, hash, err));
    }
    return OFFKIT_OK;
}
