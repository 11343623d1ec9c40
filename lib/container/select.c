#include "container/select.h"

#include "container/fatbin.h"
#include "image/demangle.h"
#include "support/text.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdlib.h>

struct selection {
    const offkit_image **items;
    size_t count;
    bool *marks; /* one for each item */
    const char *kernel;
};

offkit_status parse_gpu(const char *text, struct target *gpu, offkit_error *err)
{
    offkit_gpu name;
    TRY(offkit_gpu_parse(text, &name, err));
    target_parse(name.name, gpu);
    return OFFKIT_OK;
}

/* An image that HIP skips comes last. It is still of use once it is out of its bundle. */
static unsigned preference(const offkit_image *image, const struct target *gpu)
{
    struct target target = image_target(image);
    unsigned rank = target_rank(gpu, image->kind, &target);
    return image_of(image)->why_hip_skips ? MIN_OF(rank, 1U) : rank;
}

void choose_for_gpu(offkit_images images, const struct target *gpu, bool *chosen)
{
    for (size_t next = 0; next < images.count;) {
        const struct container *unit = container_of(images.items[next])->unit;
        size_t best = 0;
        unsigned best_rank = 0;
        for (; next < images.count && container_of(images.items[next])->unit == unit; next++) {
            const offkit_image *image = images.items[next];
            unsigned rank = preference(image, gpu);
            /* Among equals the driver takes the first cubin but the last PTX. */
            if (rank > best_rank || (rank == best_rank && image->kind == OFFKIT_KIND_PTX)) {
                best = next;
                best_rank = rank;
            }
        }
        chosen[best] |= best_rank > 0;
    }
}

static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

bool offkit_name_matches(const char *glob, const char *name)
{
    if (matches(glob, name))
        return true;
    struct demangled room;
    char *demangled = demangle(name, &room);
    return demangled &&
           (matches(glob, demangled) || matches(glob, without_result(cut_parameters(demangled))));
}

static void keep_marked(struct selection *selection)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->marks[i])
            selection->items[kept++] = selection->items[i];
        selection->marks[i] = false;
    }
    selection->count = kept;
}

static offkit_images view(const struct selection *selection)
{
    return (offkit_images){selection->items, selection->count};
}

static bool arch_matches(const char *glob, const char *arch)
{
    struct target target;
    arch = arch ? arch : "";
    return fnmatch(glob, arch, FNM_CASEFOLD) == 0 ||
           (target_parse(glob, &target) && same_text(target_name(&target).name, arch));
}

static offkit_status filter_by_label(struct selection *selection, const offkit_selector *selector,
                                     offkit_error *err)
{
    offkit_kind kind = OFFKIT_KIND_UNKNOWN;
    offkit_runtime runtime = OFFKIT_RUNTIME_NONE;
    if (selector->kind)
        TRY(offkit_kind_parse(selector->kind, &kind, err));
    if (selector->runtime)
        TRY(offkit_runtime_parse(selector->runtime, &runtime, err));
    for (size_t i = 0; i < selection->count; i++) {
        const offkit_image *image = selection->items[i];
        bool listed = selector->index_count == 0;
        for (size_t j = 0; j < selector->index_count; j++)
            listed |= selector->indices[j] == image->index;
        selection->marks[i] = listed && (!selector->kind || image->kind == kind) &&
                              (!selector->runtime || image->runtime == runtime) &&
                              (!selector->arch || arch_matches(selector->arch, image->arch));
    }
    keep_marked(selection);
    return OFFKIT_OK;
}

static offkit_status mark_if_has_kernel(void *context, size_t position, const offkit_image *image,
                                        span bytes, offkit_error *err)
{
    (void)image;
    struct selection *selection = context;
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_symbols symbols;
    TRY(image_symbols(&arena, bytes, &symbols, err));
    for (size_t i = 0; i < symbols.count && !selection->marks[position]; i++)
        selection->marks[position] = symbols.items[i]->kind == OFFKIT_SYMBOL_KERNEL &&
                                     offkit_name_matches(selection->kernel, symbols.items[i]->name);
    return OFFKIT_OK;
}

offkit_status refuse_unlinked(offkit_kind kind, offkit_error *err)
{
    if (kind == OFFKIT_KIND_UNKNOWN)
        return invalid(err, "not a device image of any kind that offkit knows");
    if (kind == OFFKIT_KIND_SPIRV)
        return invalid(
            err,
            "HIP loads SPIR-V only inside a bundle; make one with `offkit pack --format bundle`");
    return invalid(err, "%s is not loadable; link it first with `offkit link`%s",
                   kind == OFFKIT_KIND_BITCODE ? "bitcode"
                   : kind == OFFKIT_KIND_LTOIR ? "LTO-IR"
                                               : "relocatable code",
                   kind == OFFKIT_KIND_ELF ? " or `cc -shared -Wl,-Bsymbolic`" : "");
}

/* Of what is compressed, only a cubin whose header says that it is relocatable is unpacked. */
static offkit_status is_loadable(struct payload_reader *reader, const offkit_image *image,
                                 bool *loadable, offkit_error *err)
{
    const struct payload *payload = &image_of(image)->payload;
    struct identity identity;
    span bytes;
    *loadable = (image->kind == OFFKIT_KIND_CUBIN || image->kind == OFFKIT_KIND_PTX ||
                 image->kind == OFFKIT_KIND_AMDGPU || image->kind == OFFKIT_KIND_ELF) &&
                !same_text(image->container->section, FATBIN_RELOCATABLE_SECTION);
    if (!*loadable || (payload->codec && image->kind != OFFKIT_KIND_CUBIN))
        return OFFKIT_OK;
    if (payload->codec) {
        struct payload header = payload_part(*payload, 0, sizeof(Elf64_Ehdr));
        TRY_IMAGE(payload_read(reader, &header, &bytes, err), image);
        if (load_le16(bytes, offsetof(Elf64_Ehdr, e_type)) != ET_REL)
            return OFFKIT_OK;
    }
    TRY(image_read(reader, image, &bytes, err));
    *loadable = image_identify(bytes, &identity, NULL) || identity.linked;
    return OFFKIT_OK;
}

static offkit_status filter_loadable(struct selection *selection, offkit_error *err)
{
    CLEANUP(payload_reader_free) struct payload_reader reader = {0};
    const offkit_image *first = selection->count ? selection->items[0] : NULL;
    for (size_t i = 0; i < selection->count; i++)
        TRY(is_loadable(&reader, selection->items[i], &selection->marks[i], err));
    keep_marked(selection);
    if (first && !selection->count)
        TRY_IMAGE(refuse_unlinked(first->kind, err), first);
    return OFFKIT_OK;
}

static offkit_status filter(struct selection *selection, const offkit_selector *selector,
                            offkit_error *err)
{
    /* The GPU chooses among what the labels leave, so `--kind ptx` gives the PTX it would use. */
    TRY(filter_by_label(selection, selector, err));
    if (selector->gpu) {
        struct target gpu;
        TRY(parse_gpu(selector->gpu, &gpu, err));
        choose_for_gpu(view(selection), &gpu, selection->marks);
        keep_marked(selection);
    }
    if (selector->kernel) {
        TRY(offkit_visit(view(selection), selector->jobs, mark_if_has_kernel, selection, err));
        keep_marked(selection);
    }
    return selector->loadable ? filter_loadable(selection, err) : OFFKIT_OK;
}

offkit_status offkit_select(offkit_images images, const offkit_selector *given,
                            offkit_images *selected, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_selector selector;
    *selected = (offkit_images){0};
    TRY(READ_OPTIONS(&selector, given, err));
    struct selection selection = {NEW(&arena, const offkit_image *, images.count), images.count,
                                  NEW(&arena, bool, images.count), selector.kernel};
    NEED(selection.items && selection.marks);
    for (size_t i = 0; i < images.count; i++)
        selection.items[i] = images.items[i];
    TRY(filter(&selection, &selector, err));

    size_t size = selection.count * sizeof(const offkit_image *);
    void *items = malloc(size + 1);
    NEED(items);
    *selected =
        (offkit_images){memcpy(items, (const void *)selection.items, size), selection.count};
    return OFFKIT_OK;
}
