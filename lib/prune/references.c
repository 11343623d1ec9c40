/* Finding the pointers to a host's containers.
 *
 * An object has a relocation for every one. A position-independent file has one for each pointer
 * in its data, as a record (RELA) or a bit in a bitmap (RELR). A file with fixed addresses has
 * none, so there any word with the right value may be a pointer. */
#include "prune/plan.h"

#include "container/fatbin.h"

enum { SECTION_RELR = 19, SECTION_CREL = 0x40000014 };
/* Android's packed relocations, and the RELR of its own and of signed pointers. */
enum { SECTION_ANDROID_REL = 0x60000001, SECTION_ANDROID_RELA, SECTION_ANDROID_RELR = 0x6fffff00 };
enum { MOST_SEGMENTS = 128 };

struct gathering {
    struct host *host;
    const struct elf *elf;
    bool wants_all; /* descriptors are found through pointers that lead to no container */
    uint64_t wrappers, wrappers_size, memory_end;
};

bool references_are_readable(const struct elf *elf)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        uint32_t type = elf_section(elf, i).type;
        if (type == SHT_REL || type == SECTION_CREL || type == SECTION_ANDROID_REL ||
            type == SECTION_ANDROID_RELA || type == SECTION_ANDROID_RELR)
            return false;
    }
    return elf->is_64 && elf->segment_count <= MOST_SEGMENTS &&
           (elf->type == ET_REL || elf->machine == EM_X86_64 || elf->machine == EM_AARCH64);
}

struct reference *reference_at(const struct host *host, uint64_t place)
{
    size_t index = LOWER_BOUND(host->references, place);
    bool found = index < host->references.count && host->references.items[index].place == place;
    return found ? &host->references.items[index] : NULL;
}

static bool is_wanted(const struct gathering *gathering, const struct reference *reference)
{
    return gathering->wants_all || reference->base_site ||
           reference->place - gathering->wrappers < gathering->wrappers_size ||
           site_at(gathering->host, reference->target);
}

/* The addend of an x86-64 instruction's operand counts from the instruction's end. */
static uint64_t bias_of(const struct elf *elf, uint32_t type)
{
    bool is_relative = type == R_X86_64_PC32 || type == R_X86_64_PLT32 ||
                       type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX ||
                       type == R_X86_64_REX_GOTPCRELX;
    return elf->machine == EM_X86_64 && is_relative ? 4 : 0;
}

/* Some linkers store the address at the place too. */
static uint64_t word_with_target(const struct elf *elf, const struct reference *reference)
{
    uint64_t at = offset_of_address(elf, reference->place, POINTER_SIZE);
    return at && elf_load(elf, elf->bytes, at, POINTER_SIZE) == reference->target ? at : 0;
}

static offkit_status gather_rela(const struct gathering *gathering, const struct elf_section *table,
                                 offkit_error *err)
{
    const struct elf *elf = gathering->elf;
    struct host *host = gathering->host;
    struct elf_symbols symbols = elf_symbols(elf, table->link);
    bool is_dynamic = elf->type != ET_REL && (table->flags & SHF_ALLOC);
    bool is_debug = !is_dynamic && !(elf_section(elf, table->info).flags & SHF_ALLOC);
    uint64_t start = elf->type == ET_REL || is_debug ? section_address(elf, table->info) : 0;
    for (size_t i = 0, count = elf_relocation_count(elf, table); i < count; i++) {
        struct elf_relocation relocation = elf_relocation(elf, table, i);
        struct reference reference = {
            .place = start + relocation.offset,
            .addend_at = table->offset + i * sizeof(Elf64_Rela) + offsetof(Elf64_Rela, r_addend),
            .evidence = is_debug ? SEEN_IN_DEBUG_INFO : SEEN_IN_RELOCATION};
        if (relocation.symbol) {
            struct elf_symbol symbol = elf_symbol(&symbols, relocation.symbol);
            if (symbol.section == SHN_UNDEF || symbol.type == STT_TLS)
                continue;
            reference.base_site = site_of_symbol(host, &symbol, &reference.base);
            reference.base_is_section = symbol.type == STT_SECTION;
        }
        reference.target =
            reference.base + (uint64_t)relocation.addend + bias_of(elf, relocation.type);
        if (!relocation.type || !is_wanted(gathering, &reference))
            continue;
        reference.word_at = elf->type == ET_REL ? 0 : word_with_target(elf, &reference);
        NEED(PUSH(host->arena, &host->references, reference));
    }
    return OFFKIT_OK;
}

static bool add_word(const struct gathering *gathering, uint64_t place, uint64_t at,
                     enum evidence evidence)
{
    const struct elf *elf = gathering->elf;
    struct reference reference = {place, elf_load(elf, elf->bytes, at, POINTER_SIZE), .word_at = at,
                                  .evidence = evidence};
    return !at || !reference.target || reference.target > gathering->memory_end ||
           !is_wanted(gathering, &reference) ||
           PUSH(gathering->host->arena, &gathering->host->references, reference);
}

/* An even entry is a place. An odd one is a bitmap of the 63 words that come next. */
static offkit_status gather_relr(const struct gathering *gathering, span table, offkit_error *err)
{
    const struct elf *elf = gathering->elf;
    uint64_t next = 0, words_left = elf->bytes.size / POINTER_SIZE;
    for (size_t at = 0; at + POINTER_SIZE <= table.size; at += POINTER_SIZE) {
        uint64_t entry = elf_load(elf, table, at, POINTER_SIZE);
        uint64_t place = entry & 1 ? next : entry;
        next = place + (entry & 1 ? 63U : 1U) * POINTER_SIZE;
        for (uint64_t bits = entry & 1 ? entry >> 1 : 1; bits; bits >>= 1, place += POINTER_SIZE) {
            if (!(bits & 1))
                continue;
            if (!words_left--)
                return malformed(err, "there are more relocations than words to relocate");
            NEED(add_word(gathering, place, offset_of_address(elf, place, POINTER_SIZE),
                          SEEN_IN_RELOCATION));
        }
    }
    return OFFKIT_OK;
}

static offkit_status gather_words(const struct gathering *gathering,
                                  const struct elf_section *section, offkit_error *err)
{
    for (uint64_t at = -section->address % POINTER_SIZE; at + POINTER_SIZE <= section->bytes.size;
         at += POINTER_SIZE)
        NEED(add_word(gathering, section->address + at, section->offset + at, SEEN_IN_WORD));
    return OFFKIT_OK;
}

static bool holds_bare_pointers(const struct host *host, const struct elf_section *section)
{
    const struct site *site = site_at(host, section->address);
    bool is_site = site && !site->in_data && site->bytes.data == section->bytes.data;
    return host->member->elf.type == ET_EXEC && section->type == SHT_PROGBITS &&
           (section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC && !is_site;
}

static struct gathering start_gathering(struct host *host)
{
    const struct elf *elf = &host->member->elf;
    size_t wrappers = elf_find_section(elf, FATBIN_WRAPPER_SECTION);
    struct gathering gathering = {host, elf, .wrappers = section_address(elf, wrappers),
                                  .wrappers_size = elf_section(elf, wrappers).size};
    FOR_EACH (site, host->sites)
        gathering.wants_all |= site->is_loaded && !site->in_data &&
                               site->pieces.items->container->api.format == OFFKIT_FORMAT_OFFLOAD;
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment(elf, i);
        gathering.memory_end = MAX_OF(gathering.memory_end, segment.address + segment.memory_size);
    }
    return gathering;
}

offkit_status gather_references(struct host *host, offkit_error *err)
{
    struct gathering gathering = start_gathering(host);
    const struct elf *elf = gathering.elf;
    uint64_t examined = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if ((examined += section.bytes.size) > elf->bytes.size)
            return malformed(err, "the ELF sections overlap");
        if (section.type == SHT_RELA)
            TRY(gather_rela(&gathering, &section, err));
        else if (section.type == SECTION_RELR)
            TRY(gather_relr(&gathering, section.bytes, err));
        else if (holds_bare_pointers(host, &section))
            TRY(gather_words(&gathering, &section, err));
    }
    if (is_linked(host))
        TRY(gather_code_references(host, err));
    FOR_EACH (reference, host->references)
        reference->new_target = reference->target;
    SORT_BY_KEY(host->references);
    return OFFKIT_OK;
}
