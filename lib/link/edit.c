#include "link/edit.h"

#include "base/output.h"
#include "container/bundle.h"
#include "container/offload.h"
#include "link/link.h"
#include "register/entries.h"
#include "support/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Appends to a string table, and returns the offset. */
static uint32_t add_string(struct object *object, size_t table, span text)
{
    struct rope *strings = &object->sections.items[table].contents;
    uint32_t offset = (uint32_t)strings->size;
    rope_add(strings, text);
    rope_zeros(strings, 1);
    return offset;
}

static void rename_section(struct object *object, struct object_section *section, const char *name)
{
    section->header.name_offset = add_string(object, object->elf.names_index, span_of_string(name));
}

/* NULL if there is none, or its names are nowhere. */
static struct object_section *symbol_table(const struct object *object)
{
    FOR_EACH (section, object->sections) {
        if (section->header.type == SHT_SYMTAB && section->header.link < object->sections.count)
            return section;
    }
    return NULL;
}

offkit_status object_open_blank(struct arena *arena, const struct elf *model, struct object *object,
                                offkit_error *err)
{
    enum { NAMES = 1, SECTIONS = 2 };
    size_t header = ELF_SIZE(model, Ehdr), record = ELF_SIZE(model, Shdr), index;
    size_t size = header + SECTIONS * record + 1;
    uint8_t *bytes = NEW(arena, uint8_t, size);
    NEED(bytes);
    memcpy(bytes, model->bytes.data, header);
    ELF_SET(model, bytes, Ehdr, e_shoff, header);
    ELF_SET(model, bytes, Ehdr, e_shnum, SECTIONS);
    ELF_SET(model, bytes, Ehdr, e_shstrndx, NAMES);
    elf_store_section(model,
                      &(struct elf_section){.type = SHT_STRTAB, .offset = size - 1, .size = 1},
                      bytes + header + NAMES * record);
    TRY(object_open(arena, NULL, span_of(bytes, size), object, err));
    rename_section(object, &object->sections.items[NAMES], ".strtab");
    TRY(object_add_section(object, (struct elf_section){".note.GNU-stack", .type = SHT_PROGBITS},
                           &index, err));
    TRY(object_add_section(object,
                           (struct elf_section){".symtab", .type = SHT_SYMTAB, .link = NAMES,
                                                .info = 1, .alignment = elf_word_size(model),
                                                .entry_size = ELF_SIZE(model, Sym)},
                           &index, err));
    rope_zeros(&object->sections.items[index].contents, ELF_SIZE(model, Sym));
    return OFFKIT_OK;
}

offkit_status object_define(struct object *object, span name, size_t section, offkit_error *err)
{
    const struct elf *elf = &object->elf;
    struct object_section *table = symbol_table(object);
    uint8_t record[sizeof(Elf64_Sym)] = {0};
    if (!table)
        return malformed(err, "the object has no symbol table");
    ELF_SET(elf, record, Sym, st_name, add_string(object, table->header.link, name));
    ELF_SET(elf, record, Sym, st_info, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT));
    ELF_SET(elf, record, Sym, st_other, STV_HIDDEN);
    ELF_SET(elf, record, Sym, st_shndx, section);
    rope_copy(&table->contents, record, ELF_SIZE(elf, Sym));
    return OFFKIT_OK;
}

void object_make_relocatable(struct object *object)
{
    FOR_EACH (section, object->sections) {
        if (!same_text(section->header.name, OFFLOAD_SECTION))
            continue;
        rename_section(object, section, OFFLOAD_SECTION ".relocatable");
        /* LLVM goes by the type. */
        section->header.type = SHT_PROGBITS;
    }
}

/* A linker defines __start_NAME and __stop_NAME around each section. */
static bool is_table_bound(const char *symbol)
{
    return (starts_with(symbol, "__start_") || starts_with(symbol, "__stop_")) &&
           is_entry_table(strchr(symbol + strlen("__"), '_') + 1);
}

static offkit_status rename_bounds(struct object *object, const char *suffix, offkit_error *err)
{
    const struct elf *elf = &object->elf;
    struct object_section *table = symbol_table(object);
    if (!table)
        return OFFKIT_OK;
    size_t index = (size_t)(table - object->sections.items);
    struct elf_symbols symbols = elf_symbols(elf, index);
    uint8_t *records = (uint8_t *)arena_string(object->arena, symbols.table);
    NEED(records);
    for (size_t i = 1; i < symbols.count; i++) {
        const char *name = elf_symbol(&symbols, i).name;
        if (!is_table_bound(name))
            continue;
        NEED(name = arena_printf(object->arena, "%s%s", name, suffix));
        ELF_SET(elf, records + i * ELF_SIZE(elf, Sym), Sym, st_name,
                add_string(object, table->header.link, span_of_string(name)));
    }
    rope_add(object_clear_section(object, index), span_of(records, symbols.table.size));
    return OFFKIT_OK;
}

/* Sections keep their numbers, so one that is dropped stays as an empty one that no link keeps. */
offkit_status object_seal(struct object *object, offkit_error *err)
{
    span bytes = object->elf.bytes;
    const char *suffix =
        arena_printf(object->arena, "_%016" PRIx64, (uint64_t)XXH3_64bits(bytes.data, bytes.size));
    NEED(suffix);
    FOR_EACH (section, object->sections) {
        if (awaits_link(&section->header) || starts_with(section->header.name, BUNDLE_MAGIC)) {
            object_clear_section(object, (size_t)(section - object->sections.items));
            rename_section(object, section, ".offkit.linked");
            section->header.type = SHT_PROGBITS;
            section->header.flags = SHF_EXCLUDE;
        } else if (is_entry_table(section->header.name)) {
            rename_section(object, section,
                           arena_printf(object->arena, "%s%s", section->header.name, suffix));
        }
    }
    return rename_bounds(object, suffix, err);
}

offkit_status offkit_link_seal(const char *path, offkit_output *output, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    const struct input *input;
    struct object object;
    TRY(input_open(&arena, path, &input, err));
    TRY_AT(object_open(&arena, input, input->bytes, &object, err), "%s", path);
    TRY(object_seal(&object, err));
    TRY(object_write(&object, &rope, err));
    return output_rope(output, &rope, err);
}
