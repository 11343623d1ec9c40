/* The tables as an ELF object: the stub, compiled when offkit was built, with sections added.
 * Every pointer in them is one absolute relocation, which is all that differs between hosts. */
#include "register/tables.h"

#include "container/offload.h"
#include "elf/object.h"
#include "support/text.h"

#define ROOT_SYMBOL "offkit_root"
#define SHF_X86_64_LARGE 0x10000000U

/* Empty if the build had no compiler for that host. */
extern const span template_x86_64, template_aarch64, template_powerpc64le, template_riscv64;

static const struct host {
    const char *triple;
    const span *template;
    uint16_t machine;
    uint32_t absolute_relocation;
} hosts[] = {
    {"x86_64-linux", &template_x86_64, EM_X86_64, R_X86_64_64},
    {"aarch64-linux", &template_aarch64, EM_AARCH64, R_AARCH64_ABS64},
    {"powerpc64le-linux", &template_powerpc64le, EM_PPC64, R_PPC64_ADDR64},
    {"riscv64-linux", &template_riscv64, EM_RISCV, R_RISCV_64},
};

static const struct abi abi = {.word_size = 8, .largest_alignment = 8};

struct emitter {
    struct tables *tables;
    const struct host *host;
    struct object object;
    size_t symbol_table, sections[AREA_COUNT];
    uint32_t area_symbols[AREA_COUNT], *datum_symbols, *renumbered;
    struct buffer symbols, strings, relocations;
    uint64_t strings_base;
};

static void emitter_free(struct emitter *emitter)
{
    buffer_free(&emitter->symbols);
    buffer_free(&emitter->strings);
    buffer_free(&emitter->relocations);
}

static offkit_status find_host(const char *triple, const struct host **host, offkit_error *err)
{
    static const char *const not_elf64[] = {"windows", "mingw", "cygwin", "darwin", "macos",
                                            "apple",   "aix",   "x32",    "ilp32"};
    bool may_be_ours = true;
    for (size_t i = 0; i < COUNT_OF(not_elf64); i++)
        may_be_ours &= !strcasestr(triple, not_elf64[i]);
    for (*host = hosts; may_be_ours && *triple && *host < hosts + COUNT_OF(hosts); ++*host) {
        if (triple_contradicts(triple, (*host)->triple))
            continue;
        if ((*host)->template->size)
            return OFFKIT_OK;
        return failure(
            err, OFFKIT_ABSENT,
            "this offkit was built without clang, and has no stub for %s; rebuild it with clang installed, or use --emit=c",
            triple);
    }
    return failure(
        err, OFFKIT_UNSUPPORTED,
        "offkit writes ELF objects for x86_64, aarch64, ppc64le and riscv64, not for %s; use --emit=c",
        triple);
}

static struct elf_section section_for(const struct emitter *emitter, enum area area)
{
    static const char *const plain_names[AREA_COUNT] = {[AREA_STATE] = ".data.offkit",
                                                        [AREA_ZEROS] = ".bss.offkit",
                                                        [AREA_NAMES] = ".rodata.offkit"};
    const struct tables *tables = emitter->tables;
    const char *name = area_section(tables, area);
    bool is_image = area >= AREA_OPENMP_IMAGES, is_far = is_image && tables->is_far;
    return (struct elf_section){
        .name = name ? name : plain_names[area],
        .type = area == AREA_ZEROS                      ? SHT_NOBITS
                : area == AREA_OPENMP_IMAGES && !is_far ? SHT_LLVM_OFFLOADING
                                                        : SHT_PROGBITS,
        .flags = SHF_ALLOC | (is_image || area == AREA_NAMES ? 0 : SHF_WRITE) |
                 (is_far && emitter->host->machine == EM_X86_64 ? SHF_X86_64_LARGE : 0),
        .size = tables->area_size[area],
        .alignment = tables->area_alignment[area]};
}

/* Appends a symbol and returns its number. It is named `prefix` and `name` if the latter is set. */
static uint32_t add_symbol(struct emitter *emitter, struct elf_symbol symbol, const char *prefix,
                           const char *name)
{
    const struct elf *elf = &emitter->object.elf;
    uint8_t record[sizeof(Elf64_Sym)];
    if (name) {
        symbol.name_offset = (uint32_t)(emitter->strings_base + emitter->strings.size);
        buffer_puts(&emitter->strings, prefix);
        buffer_append(&emitter->strings, name, strlen(name) + 1);
    }
    ELF_SET(elf, record, Sym, st_name, symbol.name_offset);
    ELF_SET(elf, record, Sym, st_info, (uint8_t)ELF64_ST_INFO(symbol.binding, symbol.type));
    ELF_SET(elf, record, Sym, st_other, symbol.other);
    ELF_SET(elf, record, Sym, st_shndx, symbol.section & UINT16_MAX);
    ELF_SET(elf, record, Sym, st_value, symbol.value);
    ELF_SET(elf, record, Sym, st_size, symbol.size);
    buffer_append(&emitter->symbols, record, sizeof record);
    return (uint32_t)(emitter->symbols.size / sizeof record) - 1;
}

static struct elf_symbol symbol_for(const struct emitter *emitter, const struct datum *datum)
{
    bool is_defined = datum->area != AREA_EXTERNAL;
    return (struct elf_symbol){.binding = datum->is_weak ? STB_WEAK : STB_GLOBAL,
                               .type = is_defined ? STT_OBJECT : STT_NOTYPE,
                               .other = datum->is_hidden ? STV_HIDDEN : STV_DEFAULT,
                               .section = (uint32_t)emitter->sections[datum->area],
                               .value = datum->offset,
                               .size = datum->size};
}

/* The root is local, so that any number of wrapped objects can be linked together. */
static void add_local_symbols(struct emitter *emitter, const struct elf_symbols *stub)
{
    for (size_t i = 0; i < stub->count; i++) {
        struct elf_symbol symbol = elf_symbol(stub, i);
        bool is_root = same_text(symbol.name, ROOT_SYMBOL);
        if (is_root) {
            symbol = symbol_for(emitter, emitter->tables->root);
            symbol.binding = STB_LOCAL;
        }
        if (symbol.binding == STB_LOCAL)
            emitter->renumbered[i] = add_symbol(emitter, symbol, "", is_root ? ROOT_SYMBOL : NULL);
    }
    for (enum area area = AREA_STATE; area < AREA_COUNT; area++)
        if (emitter->sections[area])
            emitter->area_symbols[area] =
                add_symbol(emitter,
                           (struct elf_symbol){.type = STT_SECTION,
                                               .section = (uint32_t)emitter->sections[area]},
                           "", NULL);
}

static void add_global_symbols(struct emitter *emitter, const struct elf_symbols *stub)
{
    const struct tables *tables = emitter->tables;
    const struct plan *plan = tables->plan;
    for (size_t i = 1; i < stub->count; i++) {
        struct elf_symbol symbol = elf_symbol(stub, i);
        if (!emitter->renumbered[i])
            emitter->renumbered[i] = add_symbol(emitter, symbol, "", NULL);
        symbol.binding = STB_GLOBAL;
        if (plan->options.optional && same_text(symbol.name, "stub_registered"))
            add_symbol(emitter, symbol, plan->options.prefix, REGISTERED_FUNCTION);
        if (tables->has_managed && same_text(symbol.name, "stub_managed"))
            add_symbol(emitter, symbol, plan->options.prefix, MANAGED_FUNCTION);
    }
    FOR_EACH (datum, tables->data) {
        if ((*datum)->symbol)
            emitter->datum_symbols[(*datum)->number] =
                add_symbol(emitter, symbol_for(emitter, *datum), "", (*datum)->symbol);
    }
}

static offkit_status write_symbols(struct emitter *emitter, offkit_error *err)
{
    struct object *object = &emitter->object;
    struct elf_symbols stub = elf_symbols(&object->elf, emitter->symbol_table);
    struct elf_section *header = &object->sections.items[emitter->symbol_table].header;
    struct rope *strings = &object->sections.items[header->link].contents;
    NEED(emitter->renumbered = NEW(object->arena, uint32_t, stub.count));
    NEED(emitter->datum_symbols = NEW(object->arena, uint32_t, emitter->tables->data.count));
    emitter->strings_base = strings->size;
    add_local_symbols(emitter, &stub);
    header->info = (uint32_t)(emitter->symbols.size / sizeof(Elf64_Sym));
    add_global_symbols(emitter, &stub);
    rope_adopt(strings, &emitter->strings);
    rope_adopt(object_clear_section(object, emitter->symbol_table), &emitter->symbols);
    return OFFKIT_OK;
}

static void add_relocation(struct emitter *emitter, struct elf_relocation relocation)
{
    const struct elf *elf = &emitter->object.elf;
    uint8_t record[sizeof(Elf64_Rela)];
    ELF_SET(elf, record, Rela, r_offset, relocation.offset);
    ELF_SET(elf, record, Rela, r_info, ELF64_R_INFO(relocation.symbol, relocation.type));
    ELF_SET(elf, record, Rela, r_addend, (uint64_t)relocation.addend);
    buffer_append(&emitter->relocations, record, sizeof record);
}

static void renumber_stub_relocations(struct emitter *emitter)
{
    const struct elf *elf = &emitter->object.elf;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section table = elf_section(elf, i);
        for (size_t j = 0; j < elf_relocation_count(elf, &table); j++) {
            struct elf_relocation relocation = elf_relocation(elf, &table, j);
            relocation.symbol = emitter->renumbered[relocation.symbol];
            add_relocation(emitter, relocation);
        }
        if (table.type == SHT_RELA)
            rope_adopt(object_clear_section(&emitter->object, i), &emitter->relocations);
    }
}

/* A handle is referred to by its name, so that the table follows it if a program that links to a
 * shared library makes its own copy. */
static uint64_t relocate(void *context, uint64_t offset, const struct datum *target,
                         uint64_t addend)
{
    struct emitter *emitter = context;
    uint32_t symbol = target->symbol ? emitter->datum_symbols[target->number]
                                     : emitter->area_symbols[target->area];
    add_relocation(emitter, (struct elf_relocation){
                                offset, emitter->host->absolute_relocation, symbol,
                                (int64_t)(addend + (target->symbol ? 0 : target->offset))});
    return 0;
}

static offkit_status write_area(struct emitter *emitter, enum area area, offkit_error *err)
{
    struct object *object = &emitter->object;
    size_t index = emitter->sections[area];
    struct rope *contents = &object->sections.items[index].contents;
    FOR_EACH (item, emitter->tables->data) {
        const struct datum *datum = *item;
        if (datum->area != area)
            continue;
        rope_zeros(contents, datum->offset - contents->size);
        if (datum->record_type) {
            uint8_t *records = NEW(object->arena, uint8_t, (size_t)datum->size);
            NEED(records);
            datum_store(datum, &abi, records, relocate, emitter);
            rope_add(contents, span_of(records, (size_t)datum->size));
        }
        rope_append(contents, &datum->bytes);
        rope_zeros(contents, datum->offset + datum->size - contents->size);
    }
    NEED(!emitter->relocations.failed);
    if (!emitter->relocations.size)
        return OFFKIT_OK;
    struct elf_section header = {
        .name = arena_printf(object->arena, ".rela%s", object->sections.items[index].header.name),
        .type = SHT_RELA,
        .flags = SHF_INFO_LINK,
        .link = (uint32_t)emitter->symbol_table,
        .info = (uint32_t)index,
        .alignment = 8,
        .entry_size = sizeof(Elf64_Rela)};
    NEED(header.name);
    TRY(object_add_section(object, header, &index, err));
    rope_adopt(&object->sections.items[index].contents, &emitter->relocations);
    return OFFKIT_OK;
}

offkit_status emit_object(struct tables *tables, struct rope *out, offkit_error *err)
{
    CLEANUP(emitter_free) struct emitter emitter = {tables};
    TRY(find_host(tables->plan->options.host, &emitter.host, err));
    TRY(object_open(out->arena, NULL, *emitter.host->template, &emitter.object, err));
    emitter.symbol_table = elf_find_type(&emitter.object.elf, SHT_SYMTAB);
    tables_place(tables, &abi);
    for (enum area area = AREA_STATE; area < AREA_COUNT; area++)
        if (tables->area_size[area])
            TRY(object_add_section(&emitter.object, section_for(&emitter, area),
                                   &emitter.sections[area], err));
    TRY(write_symbols(&emitter, err));
    renumber_stub_relocations(&emitter);
    for (enum area area = AREA_STATE; area < AREA_COUNT; area++)
        if (emitter.sections[area] && area != AREA_ZEROS)
            TRY(write_area(&emitter, area, err));
    return object_write(&emitter.object, out, err);
}
