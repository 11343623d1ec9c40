/* Adding device code to an object, for a later device link. */
#include "host/embed.h"

#include "base/map.h"
#include "base/output.h"
#include "container/bundle.h"
#include "container/offload.h"
#include "host/file.h"
#include "support/text.h"

static offkit_status embed_offload(struct object *object, const struct layout *layout,
                                   offkit_images images, offkit_error *err)
{
    /* An allocated section of this type holds linked images, which are not the linker's input. */
    size_t index = 0;
    for (size_t i = 1; i < object->sections.count; i++) {
        const struct elf_section *header = &object->sections.items[i].header;
        if (header->type == SHT_LLVM_OFFLOADING && !(header->flags & (SHF_ALLOC | SHF_GROUP)))
            index = i;
    }
    struct elf_section header = {
        .name = OFFLOAD_SECTION, .type = SHT_LLVM_OFFLOADING, .flags = SHF_EXCLUDE, .alignment = 8};
    if (!index)
        TRY(object_add_section(object, header, &index, err));
    return container_write(layout, images, &object->sections.items[index].contents, err);
}

/* An object's bundle sections by name. `ld -r` may leave several of one, so those are chained. */
struct entry_sections {
    struct map first;
    size_t *next;
    bool *taken;
};

static offkit_status find_entry_sections(const struct object *object, struct entry_sections *found,
                                         offkit_error *err)
{
    size_t count = object->elf.section_count;
    NEED((found->next = NEW(object->arena, size_t, count)) &&
         (found->taken = NEW(object->arena, bool, count)));
    for (size_t i = count - 1; i > 0; i--) {
        const char *name = object->sections.items[i].header.name;
        if (!starts_with(name, BUNDLE_MAGIC))
            continue;
        size_t *first =
            map_at(object->arena, &found->first,
                   span_of(name, strnlen(name, sizeof BUNDLE_MAGIC + LONGEST_BUNDLE_ID)));
        NEED(first);
        found->next[i] = *first == MAP_MISSING ? 0 : *first;
        *first = i;
    }
    return OFFKIT_OK;
}

/* `*index` is the first section called `name` that is not yet taken, or 0. */
static offkit_status take_section(struct arena *arena, struct entry_sections *sections,
                                  const char *name, size_t *index, offkit_error *err)
{
    size_t *first = map_at(arena, &sections->first, span_of_string(name));
    NEED(first);
    *index = *first == MAP_MISSING ? 0 : *first;
    *first = sections->next[*index];
    sections->taken[*index] = true;
    return OFFKIT_OK;
}

offkit_status embed_bundle(struct object *object, offkit_images slots, bool replace,
                           offkit_error *err)
{
    struct entry_sections sections = {0};
    TRY(find_entry_sections(object, &sections, err));
    FOR_EACH (slot, slots) {
        const char *id, *name;
        TRY(bundle_id(object->arena, *slot, &id, err));
        NEED(name = arena_printf(object->arena, BUNDLE_MAGIC "%s", id));
        size_t index;
        TRY(take_section(object->arena, &sections, name, &index, err));
        bool is_host = image_of(*slot)->is_placeholder;
        if (index && is_host)
            continue;
        if (index && !replace)
            return invalid(err, "already holds an image for %s", id);
        struct elf_section header = {
            .name = name, .type = SHT_PROGBITS, .flags = SHF_EXCLUDE, .alignment = 1};
        struct payload payload;
        if (!index)
            TRY(object_add_section(object, header, &index, err));
        TRY(image_payload(object->arena, *slot, &payload, err));
        /* The host's entry is one zero byte, which stands for the object itself. */
        rope_payload(object_clear_section(object, index),
                     is_host ? payload_plain(NULL, span_of("", 1)) : payload);
    }
    /* What a manifest no longer lists must stop being an entry, and its number must stay. */
    for (size_t i = 1; replace && i < object->elf.section_count; i++) {
        struct elf_section *header = &object->sections.items[i].header;
        if (!sections.taken[i] && starts_with(header->name, BUNDLE_MAGIC)) {
            object_clear_section(object, i);
            header->name_offset = 0;
        }
    }
    return OFFKIT_OK;
}

offkit_status offkit_embed(const offkit_file *host, offkit_images images,
                           const offkit_pack_options *given, offkit_output *output,
                           offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *name = host->input->name;
    offkit_pack_options options;
    struct object object;
    struct identity identity;
    TRY(READ_OPTIONS(&options, given, err));
    if (options.format == OFFKIT_FORMAT_FATBIN || options.compression.codec ||
        options.text_comment || options.alignment)
        return invalid(
            err,
            "embedded images are plain offload binaries or bundle sections, because that is what the device link reads");
    if (image_kind(host->input->bytes) != OFFKIT_KIND_ELF)
        return invalid(
            err,
            "%s: not an ELF object for a CPU; the host object comes first, as from `cc -c` without -flto",
            name);
    TRY_AT(object_open(&arena, host->input, host->input->bytes, &object, err), "%s", name);
    TRY_AT(image_identify(host->input->bytes, &identity, err), "%s", name);
    options.host = options.host ? options.host : identity.triple;

    struct layout layout;
    offkit_images slots;
    struct rope rope = {.arena = &arena};
    TRY(container_plan(&arena, &options, images, &layout, &slots, err));
    if (layout.format == OFFKIT_FORMAT_BUNDLE)
        TRY_AT(embed_bundle(&object, slots, false, err), "%s", name);
    else
        TRY(embed_offload(&object, &layout, slots, err));
    TRY_AT(object_write(&object, &rope, err), "%s", name);
    return output_rope(output, &rope, err);
}
