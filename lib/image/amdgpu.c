/* An AMDGPU code object is an ELF shared object, or ET_REL before a device link. Its version is
 * the ELF ABI version plus 2.
 *
 * The low byte of e_flags is the processor. Above it, version 3 has one bit each for xnack and
 * sramecc, which runtimes read as on or off. Later versions have two: unsupported, any, off, on.
 * The top byte is the version of a family's code, from 1.
 *
 * A kernel `k` is a function and a descriptor `k.kd`; its resources and arguments are in a note
 * (see amdgpu_metadata.c). A managed variable `m` is a pointer `m`, which the runtime fills, and
 * the initial value `m.managed`. */
#include "image/reader.h"

#include "image/amdgpu_metadata.h"
#include "support/text.h"
#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>

enum { OS_HSA = 64, OS_PAL = 65, OS_MESA = 66 };
enum { NOTE_METADATA = 32 };
enum { XNACK = 1, SRAMECC = 2 };
enum { XNACK_AT = 8, SRAMECC_AT = 10, GENERIC_VERSION_AT = 24 };

/* The features are those that a version 3 object for the processor can have. */
static const struct processor {
    const char *name;
    unsigned features;
} processors[UINT8_MAX + 1] = {
    [0x20] = {"gfx600"},
    [0x21] = {"gfx601"},
    [0x22] = {"gfx700"},
    [0x23] = {"gfx701"},
    [0x24] = {"gfx702"},
    [0x25] = {"gfx703"},
    [0x26] = {"gfx704"},
    [0x28] = {"gfx801", XNACK},
    [0x29] = {"gfx802"},
    [0x2a] = {"gfx803"},
    [0x2b] = {"gfx810", XNACK},
    [0x2c] = {"gfx900", XNACK},
    [0x2d] = {"gfx902", XNACK},
    [0x2e] = {"gfx904", XNACK},
    [0x2f] = {"gfx906", XNACK | SRAMECC},
    [0x30] = {"gfx908", XNACK | SRAMECC},
    [0x31] = {"gfx909", XNACK},
    [0x32] = {"gfx90c", XNACK},
    [0x33] = {"gfx1010", XNACK},
    [0x34] = {"gfx1011", XNACK},
    [0x35] = {"gfx1012", XNACK},
    [0x36] = {"gfx1030"},
    [0x37] = {"gfx1031"},
    [0x38] = {"gfx1032"},
    [0x39] = {"gfx1033"},
    [0x3a] = {"gfx602"},
    [0x3b] = {"gfx705"},
    [0x3c] = {"gfx805"},
    [0x3d] = {"gfx1035"},
    [0x3e] = {"gfx1034"},
    [0x3f] = {"gfx90a", XNACK | SRAMECC},
    [0x40] = {"gfx940", XNACK | SRAMECC},
    [0x41] = {"gfx1100"},
    [0x42] = {"gfx1013", XNACK},
    [0x43] = {"gfx1150"},
    [0x44] = {"gfx1103"},
    [0x45] = {"gfx1036"},
    [0x46] = {"gfx1101"},
    [0x47] = {"gfx1102"},
    [0x48] = {"gfx1200"},
    [0x49] = {"gfx1250"},
    [0x4a] = {"gfx1151"},
    [0x4b] = {"gfx941", XNACK | SRAMECC},
    [0x4c] = {"gfx942", XNACK | SRAMECC},
    [0x4e] = {"gfx1201"},
    [0x4f] = {"gfx950"},
    [0x50] = {"gfx1310"},
    [0x51] = {"gfx9-generic"},
    [0x52] = {"gfx10-1-generic"},
    [0x53] = {"gfx10-3-generic"},
    [0x54] = {"gfx11-generic"},
    [0x55] = {"gfx1152"},
    [0x57] = {"gfx1154"},
    [0x58] = {"gfx1153"},
    [0x59] = {"gfx12-generic"},
    [0x5a] = {"gfx1251"},
    [0x5b] = {"gfx12-5-generic"},
    [0x5c] = {"gfx1172"},
    [0x5d] = {"gfx1170"},
    [0x5e] = {"gfx1171"},
    [0x5f] = {"gfx9-4-generic"},
    [0x62] = {"gfx11-7-generic"},
    [0x63] = {"gfx13-generic"},
    [0xeb] = {"gfx1250-strict"},
};

static uint16_t version_of(const struct elf *elf)
{
    return (uint16_t)(elf->abi_version + 2);
}

static enum setting one_bit_setting(bool supported, bool on)
{
    return !supported ? SETTING_ANY : on ? SETTING_ON : SETTING_OFF;
}

static enum setting two_bit_setting(uint32_t bits)
{
    return one_bit_setting(bits & 2, bits & 1);
}

static struct target target_of(const struct elf *elf)
{
    uint8_t mach = (uint8_t)elf->flags;
    struct processor processor = processors[mach];
    struct target target = {VENDOR_AMD};
    if (processor.name)
        SET_TEXT(target.processor, processor.name);
    else
        snprintf(target.processor, sizeof target.processor, "unknown-0x%02x", mach);
    if (version_of(elf) <= 3) {
        target.xnack = one_bit_setting(processor.features & XNACK, elf->flags & 0x100);
        target.sramecc = one_bit_setting(processor.features & SRAMECC, elf->flags & 0x200);
    } else {
        target.xnack = two_bit_setting(elf->flags >> XNACK_AT);
        target.sramecc = two_bit_setting(elf->flags >> SRAMECC_AT);
    }
    return target;
}

static const char *triple_of(const struct elf *elf)
{
    switch (elf->os_abi) {
    case OS_HSA: return "amdgcn-amd-amdhsa";
    case OS_PAL: return "amdgcn-amd-amdpal";
    case OS_MESA: return "amdgcn-mesa-mesa3d";
    default: return elf->is_64 ? "amdgcn-unknown-unknown" : "r600-unknown-unknown";
    }
}

offkit_status amdgpu_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct elf elf;
    TRY(elf_open(bytes, &elf, err));
    struct target target = target_of(&elf);
    SET_TEXT(identity->triple, triple_of(&elf));
    if (elf.flags & 0xff)
        SET_TEXT(identity->arch, target_name(&target).name);
    identity->linked = elf.type == ET_DYN;
    identity->major = version_of(&elf);
    identity->lacks_xnack = identity->major > 3 && !(elf.flags >> XNACK_AT & 3);
    identity->lacks_sramecc = identity->major > 3 && !(elf.flags >> SRAMECC_AT & 3);
    if (defines_regions(&elf))
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    return OFFKIT_OK;
}

const char *amdgpu_load_fault(span bytes)
{
    uint32_t flags = load_le32(bytes, offsetof(Elf64_Ehdr, e_flags));
    const char *name = processors[(uint8_t)flags].name;
    bool is_unversioned = image_kind(bytes) == OFFKIT_KIND_AMDGPU &&
                          load_u8(bytes, EI_OSABI) == OS_HSA && name &&
                          ends_with(name, "-generic") && !(flags >> GENERIC_VERSION_AT);
    return is_unversioned ? "the code for a family has generic version 0, which ROCr refuses"
                          : NULL;
}

struct code_object {
    struct elf elf;
    struct elf_symbols symbols;
    struct map defined;  /* name to symbol index */
    struct map kernels;  /* the descriptor's name to its place in the listing */
    bool *listed, *used; /* by symbol */
};

/* For a variable named STEM`suffix`, gives STEM and marks both symbols as listed. */
static bool take_pair(struct code_object *object, size_t index, const char *suffix, span *stem,
                      struct elf_symbol *partner)
{
    struct elf_symbol symbol = elf_symbol(&object->symbols, index);
    if (symbol.type != STT_OBJECT || symbol.section == SHN_UNDEF || !ends_with(symbol.name, suffix))
        return false;
    *stem = span_of(symbol.name, strlen(symbol.name) - strlen(suffix));
    size_t other = map_get(&object->defined, *stem);
    if (other == MAP_MISSING)
        other = 0;
    *partner = elf_symbol(&object->symbols, other);
    object->listed[index] = object->listed[other] = true;
    return true;
}

static offkit_status list_pair(struct code_object *object, size_t index, struct arena *scratch,
                               struct listing *listing, offkit_error *err)
{
    struct elf_symbol symbol = elf_symbol(&object->symbols, index), partner;
    offkit_symbol *added;
    span stem;
    if (take_pair(object, index, ".kd", &stem, &partner)) {
        NEED(map_put(scratch, &object->kernels, span_of_string(symbol.name),
                     listing->symbols.count));
        partner.binding = symbol.binding;
        TRY(add_elf_symbol(listing, &object->elf, &partner, OFFKIT_SYMBOL_KERNEL, &added, err));
    } else if (take_pair(object, index, MANAGED_SUFFIX, &stem, &partner)) {
        TRY(add_elf_symbol(listing, &object->elf, &symbol, OFFKIT_SYMBOL_VARIABLE, &added, err));
        added->space = OFFKIT_SPACE_MANAGED;
    } else {
        return OFFKIT_OK;
    }
    NEED(added->name = *partner.name ? partner.name : arena_string(listing->arena, stem));
    return OFFKIT_OK;
}

/* ROCr refuses a relocation whose symbol is undefined, even if that is weak. */
static bool is_missing(const struct code_object *object, const struct elf_symbol *symbol,
                       size_t index)
{
    if (object->elf.type == ET_REL)
        return is_needed(symbol);
    return object->used[index] && symbol->section == SHN_UNDEF && *symbol->name;
}

static offkit_status list_single(const struct code_object *object, size_t index,
                                 struct listing *listing, offkit_error *err)
{
    const struct elf *elf = &object->elf;
    struct elf_symbol symbol = elf_symbol(&object->symbols, index);
    offkit_symbol *added;
    if (is_missing(object, &symbol, index))
        return add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_UNDEFINED, &added, err);
    if (symbol.section == SHN_UNDEF || starts_with(symbol.name, UNIT_ID_PREFIX))
        return OFFKIT_OK;
    if (symbol.type == STT_FUNC)
        return add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_FUNCTION, &added, err);
    if (symbol.type != STT_OBJECT)
        return OFFKIT_OK;
    TRY(add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_VARIABLE, &added, err));
    struct elf_section section = elf_section(elf, symbol.section);
    if (symbol.section == ELF_AMDGPU_LDS)
        added->space = OFFKIT_SPACE_SHARED;
    else if (is_constant_section(&section))
        added->space = OFFKIT_SPACE_CONSTANT;
    return OFFKIT_OK;
}

static offkit_status list_symbol(struct code_object *object, size_t index, struct arena *scratch,
                                 struct listing *listing, offkit_error *err)
{
    TRY(list_pair(object, index, scratch, listing, err));
    return object->listed[index] ? OFFKIT_OK : list_single(object, index, listing, err);
}

struct placed {
    enum { KERNELS, VARIABLES, MANAGED, REST } group;
    bool is_constant;
    uint64_t address;
    size_t index;
};

static int compare_placed(const void *first, const void *second)
{
    const struct placed *a = first, *b = second;
    if (a->group != b->group || a->is_constant != b->is_constant)
        return a->group != b->group ? (int)a->group - (int)b->group
                                    : a->is_constant - b->is_constant;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : (a->index > b->index) - (a->index < b->index);
}

/* .dynsym is in hash order. Addresses follow the source within a section, so this is the order in
 * which clang registers the symbols, unless the source mixes kinds of variable. */
static struct placed *source_order(struct code_object *object, struct arena *scratch)
{
    struct placed *order = NEW(scratch, struct placed, object->symbols.count + 1);
    for (size_t i = 1; order && i < object->symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&object->symbols, i), pointer;
        struct elf_section section = elf_section(&object->elf, symbol.section);
        span stem;
        order[i] = (struct placed){symbol.type != STT_OBJECT       ? REST
                                   : ends_with(symbol.name, ".kd") ? KERNELS
                                                                   : VARIABLES,
                                   is_constant_section(&section), symbol.value, i};
        /* This sets the pointer aside, so that only the value stands for the variable. */
        if (take_pair(object, i, MANAGED_SUFFIX, &stem, &pointer)) {
            order[i].group = MANAGED;
            object->listed[i] = false;
        }
    }
    if (order && object->symbols.count)
        qsort(order + 1, object->symbols.count - 1, sizeof *order, compare_placed);
    return order;
}

/* A loader resolves only what a relocation names. ROCm 5 leaves the names of `__shared__` variables
 * undefined, with nothing that refers to them, and rocRAND ships with others. */
static offkit_status mark_used(struct code_object *object, offkit_error *err)
{
    const struct elf *elf = &object->elf;
    uint64_t total = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        size_t count = section.flags & SHF_ALLOC ? elf_relocation_count(elf, &section) : 0;
        if (count && (total += section.size) > elf->bytes.size)
            return malformed(err, "the relocation sections overlap");
        for (size_t j = 0; j < count; j++) {
            uint32_t symbol = elf_relocation(elf, &section, j).symbol;
            if (symbol < object->symbols.count)
                object->used[symbol] = true;
        }
    }
    return OFFKIT_OK;
}

/* A link of several objects leaves one note from each. */
static offkit_status read_notes(const struct code_object *object, struct listing *listing,
                                offkit_error *err)
{
    uint64_t total = 0;
    for (size_t i = 1; i < object->elf.section_count; i++) {
        struct elf_section section = elf_section(&object->elf, i);
        if (section.type != SHT_NOTE)
            continue;
        total += section.size;
        if (total > object->elf.bytes.size)
            return malformed(err, "the note sections overlap");
        for (struct elf_note note; elf_take_note(&object->elf, &section.bytes, &note);)
            if (note.type == NOTE_METADATA && span_equal(note.owner, SPAN_LITERAL("AMDGPU")))
                TRY(amdgpu_read_metadata(note.contents, &object->kernels, listing, err));
        if (span_trim_zeros(section.bytes).size)
            return malformed(err, "a note in %s is cut short", section.name);
    }
    return OFFKIT_OK;
}

offkit_status amdgpu_list(span bytes, struct listing *listing, offkit_error *err)
{
    struct code_object object = {0};
    TRY(open_symbols(bytes, &object.elf, &object.symbols, err));
    listing->known = object.elf.os_abi == OS_HSA && version_of(&object.elf) >= 3;
    if (!listing->known)
        return OFFKIT_OK;
    CLEANUP(arena_free) struct arena scratch = {0};
    NEED(object.listed = NEW(&scratch, bool, object.symbols.count));
    NEED(object.used = NEW(&scratch, bool, object.symbols.count));
    TRY(mark_used(&object, err));
    for (size_t i = 1; i < object.symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&object.symbols, i);
        if (symbol.section == SHN_UNDEF)
            continue;
        NEED(map_put(&scratch, &object.defined, span_of_string(symbol.name), i));
    }
    struct placed *order = source_order(&object, &scratch);
    NEED(order);
    for (size_t i = 1; i < object.symbols.count; i++)
        if (!object.listed[order[i].index])
            TRY(list_symbol(&object, order[i].index, &scratch, listing, err));
    return read_notes(&object, listing, err);
}
