/* The host object that a link ends with. */
#include "link/link.h"

#include "base/output.h"
#include "container/bundle.h"
#include "link/edit.h"
#include "register/entries.h"
#include "support/text.h"

#include <offkit/wrap.h>
#include <stdlib.h>

/* The clauses on which libomptarget insists that a whole program agrees. */
#define BINDING_CLAUSES                                                                            \
    (OFFKIT_REQUIRES_REVERSE_OFFLOAD | OFFKIT_REQUIRES_UNIFIED_ADDRESS |                           \
     OFFKIT_REQUIRES_UNIFIED_SHARED_MEMORY)

/* The first parts to have said something, against which the rest are held. */
struct precedent {
    const struct part *layout, *requirer;
    uint32_t clauses;
};

bool is_entry_table(const char *name)
{
    for (offkit_runtime runtime = OFFKIT_RUNTIME_OPENMP; runtime <= OFFKIT_RUNTIME_HIP; runtime++)
        if (same_text(name, runtime_sections[runtime]))
            return true;
    return same_text(name, SHARED_ENTRIES_SECTION);
}

static unsigned release_of(const offkit_entry *entry)
{
    if (same_text(entry->section, SHARED_ENTRIES_SECTION))
        return DEFAULT_LLVM;
    return entry->version ? FIRST_LLVM_WITH_NEW_ENTRIES : FIRST_LLVM_WITH_NEW_ENTRIES - 1;
}

static const char *spell_release(unsigned release)
{
    return release < FIRST_LLVM_WITH_NEW_ENTRIES    ? "19 or earlier"
           : release == FIRST_LLVM_WITH_NEW_ENTRIES ? "20"
                                                    : "21 or later";
}

static offkit_status check_clauses(struct precedent *first, const struct part *part,
                                   uint32_t clauses, offkit_error *err)
{
    if (!first->requirer) {
        first->requirer = part;
        first->clauses = clauses;
    }
    uint32_t differing = (first->clauses ^ clauses) & BINDING_CLAUSES, bit = differing & -differing;
    const struct part *with = clauses & bit ? part : first->requirer;
    if (bit)
        return invalid(err, "%s has `requires %s`, but %s does not; OpenMP needs it in both",
                       with->host.place, offkit_requires_name(bit),
                       (with == part ? first->requirer : part)->host.place);
    return OFFKIT_OK;
}

static offkit_status check_entry(struct link *link, struct precedent *first,
                                 const struct part *part, const offkit_entry *entry,
                                 offkit_error *err)
{
    if (!first->layout) {
        first->layout = part;
        link->entry_release = release_of(entry);
    }
    if (release_of(entry) != link->entry_release)
        return invalid(err,
                       "%s is from LLVM %s and %s from %s, whose entries differ; use one compiler",
                       first->layout->host.place, spell_release(link->entry_release),
                       part->host.place, spell_release(release_of(entry)));
    bool states_clauses = entry->kind == OFFKIT_ENTRY_REQUIRES && entry->data;
    return states_clauses ? check_clauses(first, part, (uint32_t)entry->data, err) : OFFKIT_OK;
}

offkit_status compare_entries(struct link *link, offkit_error *err)
{
    struct precedent first = {0};
    FOR_EACH (item, link->parts) {
        const struct part *part = *item;
        entry_list entries = {0};
        if (!part->host.taken || !part->is_host || !part->file)
            continue;
        FOR_EACH (member, part->file->members)
            TRY_AT(entries_of_member(&link->arena, *member, &entries, err), "%s", part->host.place);
        FOR_EACH (entry, entries) {
            if (is_entry_table((*entry)->section))
                TRY(check_entry(link, &first, part, *entry, err));
        }
    }
    return OFFKIT_OK;
}

/* The first part that is taken and has device code; if `runtime` is set, code for that. */
static const struct part *find_fat_part(const struct link *link, offkit_runtime runtime,
                                        bool is_bundled)
{
    FOR_EACH (item, link->parts) {
        const struct part *part = *item;
        FOR_EACH (code, part->codes) {
            if (part->host.taken && part->is_host && part->is_bundled == is_bundled &&
                (!runtime || code->runtime == runtime))
                return part;
        }
    }
    return NULL;
}

static offkit_status host_triple(struct link *link, const struct part *fat, const char **triple,
                                 offkit_error *err)
{
    struct identity identity = {0};
    *triple = link->options.host;
    if (!*triple && fat)
        TRY(image_identify(fat->bytes, &identity, err));
    NEED(!*identity.triple ||
         (*triple = arena_string(&link->arena, span_of_string(identity.triple))));
    return OFFKIT_OK;
}

static offkit_status wrap(struct link *link, offkit_images images, offkit_output *output,
                          offkit_error *err)
{
    const struct part *fat = find_fat_part(link, OFFKIT_RUNTIME_NONE, false);
    offkit_wrap_options options = {sizeof options,
                                   .llvm = link->entry_release,
                                   .entries = fat ? OFFKIT_ENTRIES_HOST : OFFKIT_ENTRIES_DEFAULT,
                                   .compression = link->options.compression,
                                   .one_module = true,
                                   .jobs = link->options.jobs};
    TRY(host_triple(link, fat, &options.host, err));
    FOR_EACH (image, images) {
        if ((*image)->runtime == OFFKIT_RUNTIME_OPENMP && link->options.openmp_stays_plain)
            options.compression = (offkit_compression){0};
    }
    return offkit_wrap(images, &options, output, err);
}

static offkit_status keep(struct link *link, const offkit_output *memory, span *bytes,
                          offkit_error *err)
{
    NEED(arena_defer(&link->arena, free, memory->data));
    *bytes = span_of(memory->data, memory->size);
    return OFFKIT_OK;
}

static offkit_status define_bundle_symbols(struct link *link, struct object *object, size_t bundle,
                                           size_t handle, offkit_error *err)
{
    struct resolver resolver = {&link->arena};
    FOR_EACH (item, link->parts) {
        struct unit *unit = NEW(&link->arena, struct unit, 1);
        NEED(unit);
        if ((*item)->host.taken && (*item)->is_bundled)
            TRY(read_linkage(&link->arena, (*item)->bytes, &unit->symbols, err));
        TRY(resolver_add(&resolver, unit, false, err));
    }
    FOR_EACH (symbol, resolver.symbols) {
        bool is_handle = span_starts_with(symbol->name, SPAN_LITERAL("__hip_gpubin_handle"));
        if (is_unresolved(symbol) &&
            (is_handle || span_starts_with(symbol->name, SPAN_LITERAL("__hip_fatbin"))))
            TRY(object_define(object, symbol->name, is_handle ? handle : bundle, err));
    }
    return OFFKIT_OK;
}

/* A bundled object registers its own kernels. It wants only the linked bundle, and a word in which
 * to keep the handle, under names that it leaves undefined. */
static offkit_status add_bundle(struct link *link, const struct part *bundled, offkit_images images,
                                struct object *object, offkit_error *err)
{
    offkit_pack_options options = {sizeof options, OFFKIT_FORMAT_BUNDLE, link->options.compression,
                                   .jobs = link->options.jobs};
    offkit_output packed = {0};
    size_t bundle, handle;
    span bytes;
    TRY(host_triple(link, bundled, &options.host, err));
    TRY(offkit_pack(images, &options, &packed, err));
    TRY(keep(link, &packed, &bytes, err));
    TRY(object_add_section(object,
                           (struct elf_section){BUNDLE_SECTION, .type = SHT_PROGBITS,
                                                .flags = SHF_ALLOC, .alignment = HIP_ALIGNMENT},
                           &bundle, err));
    TRY(object_add_section(object,
                           (struct elf_section){".hip_gpubin_handle", .type = SHT_PROGBITS,
                                                .flags = SHF_ALLOC | SHF_WRITE, .alignment = 8},
                           &handle, err));
    rope_add(&object->sections.items[bundle].contents, bytes);
    rope_zeros(&object->sections.items[handle].contents, 8);
    return define_bundle_symbols(link, object, bundle, handle, err);
}

static offkit_status open_wrapper(struct link *link, offkit_images images,
                                  const struct part *bundled, struct object *object,
                                  offkit_error *err)
{
    offkit_output wrapped = {0};
    struct elf model;
    span bytes;
    if (!images.count && bundled) {
        TRY(elf_open(bundled->bytes, &model, err));
        return object_open_blank(&link->arena, &model, object, err);
    }
    TRY(wrap(link, images, &wrapped, err));
    TRY(keep(link, &wrapped, &bytes, err));
    return object_open(&link->arena, NULL, bytes, object, err);
}

offkit_status write_host_object(struct link *link, offkit_images images, offkit_output *output,
                                offkit_error *err)
{
    const struct part *bundled = find_fat_part(link, OFFKIT_RUNTIME_HIP, true);
    const struct part *packaged = find_fat_part(link, OFFKIT_RUNTIME_HIP, false);
    if (bundled && packaged)
        return invalid(err, "%s was compiled with --offload-new-driver, but %s was not",
                       packaged->host.place, bundled->host.place);
    if (!bundled && !link->options.relocatable)
        return wrap(link, images, output, err);

    VEC(const offkit_image *) wrapped = {0}, loose = {0};
    struct rope rope = {.arena = &link->arena};
    struct object object;
    FOR_EACH (image, images)
        NEED(PUSH(&link->arena,
                  bundled && (*image)->runtime == OFFKIT_RUNTIME_HIP ? &loose : &wrapped, *image));
    TRY(open_wrapper(link, (offkit_images){wrapped.items, wrapped.count}, bundled, &object, err));
    if (bundled)
        TRY(add_bundle(link, bundled, (offkit_images){loose.items, loose.count}, &object, err));
    if (link->options.relocatable)
        object_make_relocatable(&object);
    TRY(object_write(&object, &rope, err));
    return output_rope(output, &rope, err);
}
