/* Finding the device code in objects and archive members. Most of a host link's thousands of parts
 * have none, which their section headers show. */
#include "link/link.h"

#include "base/parallel.h"
#include "container/bundle.h"

#include "container/offload.h"
#include "host/coff.h"
#include "image/reader.h"
#include "support/text.h"

/* A wrapper's images are in a section of the same name, but one that is loaded. */
bool awaits_link(const struct elf_section *section)
{
    return (section->type == SHT_LLVM_OFFLOADING || same_text(section->name, OFFLOAD_SECTION)) &&
           (section->flags & (SHF_ALLOC | SHF_EXCLUDE)) != SHF_ALLOC;
}

static offkit_status classify_elf(struct part *part, bool *has_code, offkit_error *err)
{
    struct elf elf;
    TRY(elf_open(part->bytes, &elf, err));
    for (size_t i = 1; i < elf.section_count && elf.type == ET_REL; i++) {
        struct elf_section section = elf_section(&elf, i);
        *has_code |= awaits_link(&section) || starts_with(section.name, BUNDLE_MAGIC);
    }
    bool is_device =
        part->origin.role != OFFKIT_LINK_HOST || (!part->is_lazy && defines_regions(&elf));
    part->is_host = *has_code || elf.type != ET_REL || !is_device;
    *has_code |= !part->is_host;
    return OFFKIT_OK;
}

static offkit_status classify_bitcode(struct part *part, bool *has_code, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct identity identity;
    linkage_list symbols = {0};
    TRY(image_identify(part->bytes, &identity, err));
    bool is_cpu = device_of(identity.triple) == DEVICE_CPU;
    bool is_fat = is_cpu && is_fat_bitcode(part->bytes);
    part->is_host = is_fat || (is_cpu && part->origin.role == OFFKIT_LINK_HOST);
    if (part->is_host && !is_fat && !part->is_lazy)
        TRY(read_linkage(&arena, part->bytes, &symbols, err));
    FOR_EACH (symbol, symbols)
        part->is_host &= !span_starts_with(symbol->name, SPAN_LITERAL(REGION_PREFIX));
    *has_code = is_fat || !part->is_host;
    return OFFKIT_OK;
}

static offkit_status classify(struct part *part, bool *has_code, offkit_error *err)
{
    offkit_kind kind = image_kind(part->bytes);
    if (kind == OFFKIT_KIND_ELF)
        return classify_elf(part, has_code, err);
    if (kind == OFFKIT_KIND_BITCODE)
        return classify_bitcode(part, has_code, err);
    *has_code = kind != OFFKIT_KIND_UNKNOWN || container_format_of(part->bytes);
    if (coff_is(part->bytes) || (!*has_code && !part->is_lazy && !part->origin.whole_archive))
        return failure(err, OFFKIT_UNSUPPORTED,
                       "not an ELF object, bitcode, archive, container or device image");
    return OFFKIT_OK;
}

static offkit_status open_part(void *context, size_t index, unsigned worker, offkit_error *err)
{
    (void)worker;
    struct part *part = ((struct part **)context)[index];
    offkit_open_options options = {sizeof options, part->host.place, 1, .as_image = !part->is_host};
    return offkit_open_memory(part->bytes, &options, &part->file, err);
}

static bool is_for_linking(const offkit_image *image)
{
    const struct container *container = container_of(image);
    struct elf elf;
    if (!container->api.section)
        return true;
    if (elf_open(container->host, &elf, NULL))
        return false;
    struct elf_section section = elf_section(&elf, container->section_index);
    return awaits_link(&section);
}

static offkit_status add_code(struct link *link, struct part *part, const offkit_image *image,
                              offkit_error *err)
{
    const offkit_link_input *origin = &part->origin;
    bool is_bare = image->container->format == OFFKIT_FORMAT_NONE;
    const char *triple = image->triple ? image->triple : origin->triple;
    const char *arch = is_bare && origin->arch ? origin->arch : image->arch;
    if (!triple)
        return invalid(err, "%s: does not say which target it is for", part->host.place);
    if (origin->triple && triple_contradicts(origin->triple, triple))
        return OFFKIT_OK;
    struct code code = {image, .runtime = image->runtime};
    TRY(link_target_of(&link->arena, triple, arch, &code.target, err));
    if (is_bare && origin->runtime)
        code.runtime = origin->runtime;
    else
        code.runtime_is_guess = !code.runtime || (is_bare && code.runtime != OFFKIT_RUNTIME_OPENMP);
    part->is_bundled |=
        container_of(image)->layout.form == FORM_OBJECT && code.runtime == OFFKIT_RUNTIME_HIP;
    NEED(PUSH(&link->arena, &part->codes, code));
    return OFFKIT_OK;
}

static void close_part(void *part)
{
    offkit_close(((struct part *)part)->file);
}

offkit_status open_parts(struct link *link, size_t first, offkit_error *err)
{
    enum { WORTH_THREADS = 16 };
    VEC(struct part *) fat = {0};
    for (size_t i = first; i < link->parts.count; i++) {
        struct part *part = link->parts.items[i];
        bool has_code = false;
        TRY_AT(classify(part, &has_code, err), "%s", part->host.place);
        part->is_host &= part->origin.role == OFFKIT_LINK_HOST;
        NEED(!has_code ||
             (PUSH(&link->arena, &fat, part) && arena_defer(&link->arena, close_part, part)));
    }
    TRY(parallel_for(fat.count < WORTH_THREADS ? 1 : link->options.jobs, fat.count, open_part,
                     (void *)fat.items, err));
    FOR_EACH (part, fat) {
        FOR_EACH (image, (*part)->file->images) {
            if (is_for_linking(*image))
                TRY(add_code(link, *part, *image, err));
        }
    }
    return OFFKIT_OK;
}
