#include "elf/read.h"

#include "support/text.h"

/* Each address is looked up among all of them. Only a core dump has many, and is not followed. */
enum { MOST_SEGMENTS = 256 };

static span section_record(const struct elf *elf, size_t index)
{
    return index < elf->section_count ? span_record(elf->section_table, index, ELF_SIZE(elf, Shdr))
                                      : (span){0};
}

/* Cubins give device memory that has no initial value types of their own, which like SHT_NOBITS
 * have a size but no bytes. */
static bool has_bytes(const struct elf *elf, uint32_t type)
{
    enum {
        CUDA_GLOBAL = 0x70000007,
        CUDA_LOCAL = 0x70000009,
        CUDA_SHARED = 0x7000000a,
        CUDA_RESERVED_SHARED = 0x70000015
    };
    bool device_bss =
        elf->machine == EM_CUDA && (type == CUDA_GLOBAL || type == CUDA_LOCAL ||
                                    type == CUDA_SHARED || type == CUDA_RESERVED_SHARED);
    return type != SHT_NULL && type != SHT_NOBITS && !device_bss;
}

/* The end of a section's bytes in the file, saturated; 0 if it has none. */
static uint64_t section_end(const struct elf *elf, size_t index)
{
    span record = section_record(elf, index);
    uint64_t size = ELF_GET(elf, record, Shdr, sh_size), end;
    if (!size || !has_bytes(elf, (uint32_t)ELF_GET(elf, record, Shdr, sh_type)))
        return 0;
    return __builtin_add_overflow(ELF_GET(elf, record, Shdr, sh_offset), size, &end) ? UINT64_MAX
                                                                                     : end;
}

/* Counts too large for the header are kept in the fields of section 0. */
static offkit_status open_tables(struct elf *elf, offkit_error *err)
{
    span header = elf->bytes;
    uint64_t sections_at = ELF_GET(elf, header, Ehdr, e_shoff);
    uint64_t sections = sections_at ? ELF_GET(elf, header, Ehdr, e_shnum) : 0;
    uint64_t segments = ELF_GET(elf, header, Ehdr, e_phnum);
    uint64_t names = ELF_GET(elf, header, Ehdr, e_shstrndx);
    span first = span_from(elf->bytes, sections_at);
    if (sections_at && !sections)
        sections = MAX_OF(ELF_GET(elf, first, Shdr, sh_size), 1);
    if (segments == PN_XNUM)
        segments = ELF_GET(elf, first, Shdr, sh_info);
    if (names == SHN_XINDEX)
        names = ELF_GET(elf, first, Shdr, sh_link);

    if ((sections && ELF_GET(elf, header, Ehdr, e_shentsize) != ELF_SIZE(elf, Shdr)) ||
        (segments && ELF_GET(elf, header, Ehdr, e_phentsize) != ELF_SIZE(elf, Phdr)))
        return malformed(err, "the ELF header gives a wrong size for its table rows");
    if (!span_table(elf->bytes, sections_at, sections, ELF_SIZE(elf, Shdr), &elf->section_table))
        return malformed(err,
                         "truncated: the ELF section table at offset %" PRIu64
                         " runs past the end (%zu bytes)",
                         sections_at, elf->bytes.size);
    if (segments && !span_table(elf->bytes, ELF_GET(elf, header, Ehdr, e_phoff), segments,
                                ELF_SIZE(elf, Phdr), &elf->segment_table))
        return malformed(err, "truncated: the ELF program headers run past the end");
    if (segments > MOST_SEGMENTS && elf->type != ET_CORE)
        return failure(err, OFFKIT_LIMIT, "more than %d ELF program headers", MOST_SEGMENTS);
    if (sections && names >= sections)
        return malformed(
            err, "the ELF section names are in section %" PRIu64 ", which does not exist", names);
    elf->section_count = (size_t)sections;
    elf->segment_count = (size_t)segments;
    elf->names_index = (size_t)names;
    return OFFKIT_OK;
}

/* A string table up to its last NUL, so that any offset inside it begins a whole string. */
static span string_table(const struct elf *elf, size_t index)
{
    span table = elf_section(elf, index).bytes;
    const uint8_t *last = table.size ? memrchr(table.data, 0, table.size) : NULL;
    return span_first(table, last ? (size_t)(last - table.data) + 1 : 0);
}

static offkit_status check_sections(const struct elf *elf, offkit_error *err)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        if (section_end(elf, i) > elf->bytes.size)
            return malformed(err, "truncated: ELF section %zu (%s) runs past the end", i,
                             elf_section(elf, i).name);
        if (elf->names_index &&
            ELF_GET(elf, section_record(elf, i), Shdr, sh_name) >= elf->names.size)
            return malformed(err, "the name of ELF section %zu is outside the name table", i);
    }
    return OFFKIT_OK;
}

offkit_status elf_open(span bytes, struct elf *elf, offkit_error *err)
{
    uint8_t class = load_u8(bytes, EI_CLASS), order = load_u8(bytes, EI_DATA);
    *elf = (struct elf){.bytes = bytes,
                        .is_64 = class == ELFCLASS64,
                        .big_endian = order == ELFDATA2MSB,
                        .os_abi = load_u8(bytes, EI_OSABI),
                        .abi_version = load_u8(bytes, EI_ABIVERSION)};
    if (!span_starts_with(bytes, ELF_MAGIC))
        return malformed(err, "not an ELF file");
    if (bytes.size < ELF_SIZE(elf, Ehdr))
        return malformed(err, "truncated: the ELF header is incomplete");
    if ((!elf->is_64 && class != ELFCLASS32) || (!elf->big_endian && order != ELFDATA2LSB))
        return malformed(err, "unknown ELF class %u or byte order %u", class, order);
    elf->type = (uint16_t)ELF_GET(elf, bytes, Ehdr, e_type);
    elf->machine = (uint16_t)ELF_GET(elf, bytes, Ehdr, e_machine);
    elf->flags = (uint32_t)ELF_GET(elf, bytes, Ehdr, e_flags);
    TRY(open_tables(elf, err));
    elf->names = string_table(elf, elf->names_index);
    return check_sections(elf, err);
}

uint64_t elf_extent(const struct elf *elf)
{
    uint64_t end = ELF_SIZE(elf, Ehdr);
    end = MAX_OF(end, span_offset(elf->bytes, elf->section_table) + elf->section_table.size);
    if (elf->segment_count)
        end = MAX_OF(end, span_offset(elf->bytes, elf->segment_table) + elf->segment_table.size);
    for (size_t i = 1; i < elf->section_count; i++)
        end = MAX_OF(end, section_end(elf, i));
    return end;
}

static const char *name_at(span names, uint32_t offset)
{
    const char *name = span_string(names, offset);
    return name ? name : "";
}

struct elf_section elf_section(const struct elf *elf, size_t index)
{
    span record = section_record(elf, index);
    struct elf_section section = {
        .name_offset = (uint32_t)ELF_GET(elf, record, Shdr, sh_name),
        .type = (uint32_t)ELF_GET(elf, record, Shdr, sh_type),
        .link = (uint32_t)ELF_GET(elf, record, Shdr, sh_link),
        .info = (uint32_t)ELF_GET(elf, record, Shdr, sh_info),
        .flags = ELF_GET(elf, record, Shdr, sh_flags),
        .address = ELF_GET(elf, record, Shdr, sh_addr),
        .offset = ELF_GET(elf, record, Shdr, sh_offset),
        .size = ELF_GET(elf, record, Shdr, sh_size),
        .alignment = ELF_GET(elf, record, Shdr, sh_addralign),
        .entry_size = ELF_GET(elf, record, Shdr, sh_entsize),
    };
    section.name = record.size ? name_at(elf->names, section.name_offset) : "";
    if (has_bytes(elf, section.type))
        section.bytes = span_first(span_from(elf->bytes, section.offset), section.size);
    return section;
}

struct elf_segment elf_segment(const struct elf *elf, size_t index)
{
    span record = span_record(elf->segment_table, index, ELF_SIZE(elf, Phdr));
    return (struct elf_segment){
        .type = (uint32_t)ELF_GET(elf, record, Phdr, p_type),
        .flags = (uint32_t)ELF_GET(elf, record, Phdr, p_flags),
        .offset = ELF_GET(elf, record, Phdr, p_offset),
        .address = ELF_GET(elf, record, Phdr, p_vaddr),
        .file_size = ELF_GET(elf, record, Phdr, p_filesz),
        .memory_size = ELF_GET(elf, record, Phdr, p_memsz),
        .alignment = ELF_GET(elf, record, Phdr, p_align),
    };
}

size_t elf_find_section(const struct elf *elf, const char *name)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        uint32_t offset = (uint32_t)ELF_GET(elf, section_record(elf, i), Shdr, sh_name);
        if (strcmp(name_at(elf->names, offset), name) == 0)
            return i;
    }
    return 0;
}

size_t elf_find_type(const struct elf *elf, uint32_t type)
{
    for (size_t i = 1; i < elf->section_count; i++)
        if (ELF_GET(elf, section_record(elf, i), Shdr, sh_type) == type)
            return i;
    return 0;
}

span elf_bytes_at(const struct elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->segment_count && elf->type != ET_CORE; i++) {
        struct elf_segment segment = elf_segment(elf, i);
        span bytes;
        if (segment.type == PT_LOAD && address >= segment.address &&
            address - segment.address < segment.file_size &&
            span_slice(elf->bytes, segment.offset, segment.file_size, &bytes))
            return span_from(bytes, address - segment.address);
    }
    return (span){0};
}

struct elf_symbols elf_symbols(const struct elf *elf, size_t index)
{
    struct elf_section table = elf_section(elf, index);
    struct elf_symbols symbols = {.elf = elf};
    if (table.type != SHT_SYMTAB && table.type != SHT_DYNSYM)
        return symbols;
    symbols.table = table.bytes;
    symbols.count = table.bytes.size / ELF_SIZE(elf, Sym);
    symbols.names = string_table(elf, table.link);
    if (table.type == SHT_SYMTAB && elf->section_count >= SHN_LORESERVE)
        symbols.extended_indices = elf_section(elf, elf_find_type(elf, SHT_SYMTAB_SHNDX)).bytes;
    return symbols;
}

struct elf_symbols elf_all_symbols(const struct elf *elf)
{
    struct elf_symbols full = elf_symbols(elf, elf_find_type(elf, SHT_SYMTAB));
    return full.count ? full : elf_symbols(elf, elf_find_type(elf, SHT_DYNSYM));
}

struct elf_symbol elf_symbol(const struct elf_symbols *symbols, size_t index)
{
    const struct elf *elf = symbols->elf;
    span record = span_record(symbols->table, index, ELF_SIZE(elf, Sym));
    uint8_t info = (uint8_t)ELF_GET(elf, record, Sym, st_info);
    struct elf_symbol symbol = {
        .name_offset = (uint32_t)ELF_GET(elf, record, Sym, st_name),
        .binding = ELF64_ST_BIND(info),
        .type = ELF64_ST_TYPE(info),
        .other = (uint8_t)ELF_GET(elf, record, Sym, st_other),
        .section = (uint32_t)ELF_GET(elf, record, Sym, st_shndx),
        .value = ELF_GET(elf, record, Sym, st_value),
        .size = ELF_GET(elf, record, Sym, st_size),
    };
    symbol.name = name_at(symbols->names, symbol.name_offset);
    if (symbol.section == SHN_XINDEX)
        symbol.section = (uint32_t)elf_load(elf, symbols->extended_indices, 4 * index, 4);
    else if (symbol.section >= SHN_LORESERVE)
        symbol.section += ELF_NO_SECTION;
    return symbol;
}

uint64_t elf_symbol_place(const struct elf *elf, const struct elf_symbol *symbol)
{
    return elf->machine == EM_ARM && symbol->type == STT_FUNC ? symbol->value & ~1ULL
                                                              : symbol->value;
}

static size_t relocation_size(const struct elf *elf, const struct elf_section *section)
{
    return section->type == SHT_RELA ? ELF_SIZE(elf, Rela) : ELF_SIZE(elf, Rel);
}

size_t elf_relocation_count(const struct elf *elf, const struct elf_section *section)
{
    bool relocates = section->type == SHT_REL || section->type == SHT_RELA;
    return relocates ? section->bytes.size / relocation_size(elf, section) : 0;
}

struct elf_relocation elf_relocation(const struct elf *elf, const struct elf_section *section,
                                     size_t index)
{
    span record = span_record(section->bytes, index, relocation_size(elf, section));
    uint64_t info = ELF_GET(elf, record, Rela, r_info);
    uint64_t addend = ELF_GET(elf, record, Rela, r_addend);
    return (struct elf_relocation){
        .offset = ELF_GET(elf, record, Rela, r_offset),
        .type = (uint32_t)(elf->is_64 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info)),
        .symbol = (uint32_t)(elf->is_64 ? ELF64_R_SYM(info) : ELF32_R_SYM(info)),
        .addend = elf->is_64 ? (int64_t)addend : (int32_t)addend,
        .has_addend = section->type == SHT_RELA,
    };
}

/* A note is the same in both classes. */
bool elf_take_note(const struct elf *elf, span *notes, struct elf_note *note)
{
    uint64_t owner_size = elf_load(elf, *notes, ELF_FIELD(Elf64_Nhdr, n_namesz));
    uint64_t size = elf_load(elf, *notes, ELF_FIELD(Elf64_Nhdr, n_descsz));
    uint64_t contents_at = sizeof(Elf64_Nhdr) + align_up(owner_size, 4);
    if (!span_slice(*notes, contents_at, size, &note->contents))
        return false;
    note->type = (uint32_t)elf_load(elf, *notes, ELF_FIELD(Elf64_Nhdr, n_type));
    note->owner = span_trim_zeros(span_first(span_from(*notes, sizeof(Elf64_Nhdr)), owner_size));
    *notes = span_from(*notes, contents_at + align_up(size, 4));
    return true;
}

bool elf_take_dynamic(const struct elf *elf, span *table, struct elf_dynamic *entry)
{
    if (table->size < ELF_SIZE(elf, Dyn))
        return false;
    *entry =
        (struct elf_dynamic){ELF_GET(elf, *table, Dyn, d_tag), ELF_GET(elf, *table, Dyn, d_un)};
    *table = span_from(*table, ELF_SIZE(elf, Dyn));
    return true;
}

const char *elf_needed_version(const struct elf *elf, const char *stem)
{
    struct elf_section dynamic = elf_section(elf, elf_find_type(elf, SHT_DYNAMIC));
    span names = string_table(elf, dynamic.link);
    for (struct elf_dynamic entry; elf_take_dynamic(elf, &dynamic.bytes, &entry);) {
        const char *name = entry.tag == DT_NEEDED ? span_string(names, entry.value) : NULL;
        if (name && starts_with(name, stem))
            return name + strlen(stem);
    }
    return "";
}
