#include "elf/object.h"

#include <stdlib.h>

/* A file offset needs no more, whatever alignment a section asks for in memory. */
#define LARGEST_FILE_ALIGNMENT (4 * KIB)

offkit_status object_open(struct arena *arena, const struct input *input, span bytes,
                          struct object *object, offkit_error *err)
{
    *object = (struct object){.arena = arena};
    TRY(elf_open(bytes, &object->elf, err));
    if (object->elf.type != ET_REL || object->elf.segment_count)
        return invalid(err, "is already linked; give a relocatable object, as from `cc -c`");
    if (!object->elf.section_count || !object->elf.names_index)
        return malformed(err, "the object has no section names");
    uint64_t total = 0;
    for (size_t i = 0; i < object->elf.section_count; i++) {
        struct object_section section = {elf_section(&object->elf, i), {.arena = arena}};
        rope_payload(&section.contents, payload_plain(input, section.header.bytes));
        NEED(PUSH(arena, &object->sections, section));
        total += section.contents.size;
    }
    return total <= bytes.size ? OFFKIT_OK : malformed(err, "the object's sections overlap");
}

offkit_status object_add_section(struct object *object, struct elf_section header, size_t *index,
                                 offkit_error *err)
{
    struct rope *names = &object->sections.items[object->elf.names_index].contents;
    header.name_offset = (uint32_t)names->size;
    header.offset = UINT64_MAX;
    rope_copy(names, header.name, strlen(header.name) + 1);
    *index = object->sections.count;
    NEED(PUSH(object->arena, &object->sections,
              (struct object_section){header, {.arena = object->arena}}));
    return OFFKIT_OK;
}

struct rope *object_clear_section(struct object *object, size_t index)
{
    struct rope *contents = &object->sections.items[index].contents;
    *contents = (struct rope){.arena = object->arena};
    return contents;
}

void elf_store_section(const struct elf *elf, const struct elf_section *section, uint8_t *record)
{
    ELF_SET(elf, record, Shdr, sh_name, section->name_offset);
    ELF_SET(elf, record, Shdr, sh_type, section->type);
    ELF_SET(elf, record, Shdr, sh_flags, section->flags);
    ELF_SET(elf, record, Shdr, sh_addr, section->address);
    ELF_SET(elf, record, Shdr, sh_offset, section->offset);
    ELF_SET(elf, record, Shdr, sh_size, section->size);
    ELF_SET(elf, record, Shdr, sh_link, section->link);
    ELF_SET(elf, record, Shdr, sh_info, section->info);
    ELF_SET(elf, record, Shdr, sh_addralign, section->alignment);
    ELF_SET(elf, record, Shdr, sh_entsize, section->entry_size);
}

/* By old offset, with an empty section before the one that shares its offset. */
static int compare_places(const void *a, const void *b)
{
    const struct object_section *first = *(const struct object_section *const *)a;
    const struct object_section *second = *(const struct object_section *const *)b;
    if (first->header.offset != second->header.offset)
        return first->header.offset < second->header.offset ? -1 : 1;
    int order = (first->header.bytes.size > 0) - (second->header.bytes.size > 0);
    return order ? order : (first > second) - (first < second);
}

static void place_section(const struct elf *elf, const struct object_section *section,
                          struct rope *out, uint8_t *record)
{
    struct elf_section header = section->header;
    rope_align(out, MIN_OF(header.alignment, LARGEST_FILE_ALIGNMENT));
    header.offset = out->size;
    if (header.bytes.size || section->contents.size)
        header.size = section->contents.size;
    rope_append(out, &section->contents);
    elf_store_section(elf, &header, record);
}

offkit_status object_write(const struct object *object, struct rope *out, offkit_error *err)
{
    const struct elf *elf = &object->elf;
    size_t count = object->sections.count, record_size = ELF_SIZE(elf, Shdr);
    uint8_t *header =
        (uint8_t *)arena_string(object->arena, span_first(elf->bytes, ELF_SIZE(elf, Ehdr)));
    uint8_t *table = arena_array(object->arena, count, record_size);
    const struct object_section **order = NEW(object->arena, const struct object_section *, count);
    NEED(header && table && order);
    for (size_t i = 0; i < count; i++)
        order[i] = &object->sections.items[i];
    qsort((void *)(order + 1), count - 1, sizeof(const struct object_section *), compare_places);

    struct rope file = {.arena = object->arena};
    rope_add(&file, span_of(header, ELF_SIZE(elf, Ehdr)));
    for (size_t i = 1; i < count; i++)
        place_section(elf, order[i], &file,
                      table + record_size * (size_t)(order[i] - object->sections.items));
    rope_align(&file, elf_word_size(elf));

    struct elf_section first = object->sections.items[0].header;
    first.size = count < SHN_LORESERVE ? 0 : count;
    elf_store_section(elf, &first, table);
    ELF_SET(elf, header, Ehdr, e_shnum, count < SHN_LORESERVE ? count : 0);
    ELF_SET(elf, header, Ehdr, e_shoff, file.size);
    rope_add(&file, span_of(table, count * record_size));
    if (!elf->is_64 && file.size > UINT32_MAX)
        return failure(err, OFFKIT_LIMIT, "a 32-bit object cannot hold %" PRIu64 " bytes",
                       file.size);
    rope_append(out, &file);
    return OFFKIT_OK;
}
