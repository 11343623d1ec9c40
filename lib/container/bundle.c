/* What the forms of a bundle share: entry IDs, and what may go into one bundle. */
#include "container/bundle.h"

#include "base/map.h"
#include "support/text.h"
#include "target/merge.h"

#include <elf.h>
#include <stdlib.h>

/* HIP passes only this much of a plain bundle to the library that searches its table. */
enum { HIP_TABLE_LIMIT = 4096 };
/* The one spelling under which every HIP finds a code object. */
#define HIP_TRIPLE "amdgcn-amd-amdhsa"

static bool is_host_id(const char *id)
{
    return id && starts_with(id, "host-");
}

/* Where the processor begins. Before LLVM 17 the triple could lack its fourth field. */
static const char *find_processor(const char *triple)
{
    const char *field = triple;
    for (int i = 0; *field && i < 4; i++) {
        if (i == 3 && (starts_with(field, "gfx") || starts_with(field, "sm_")))
            break;
        field += strcspn(field, "-");
        field += *field != 0;
    }
    return field;
}

offkit_status bundle_apply_label(struct arena *arena, struct image *image, offkit_error *err)
{
    static const struct {
        const char *prefix;
        offkit_runtime runtime;
    } kinds[] = {{"hip-", OFFKIT_RUNTIME_HIP},   {"hipv4-", OFFKIT_RUNTIME_HIP},
                 {"hcc-", OFFKIT_RUNTIME_HIP},   {"openmp-", OFFKIT_RUNTIME_OPENMP},
                 {"cuda-", OFFKIT_RUNTIME_CUDA}, {"sycl-", OFFKIT_RUNTIME_SYCL}};
    const char *id = image->id, *dash = strchr(id, '-');
    offkit_image *api = &image->api;
    api->runtime = OFFKIT_RUNTIME_NONE;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(id, kinds[i].prefix))
            api->runtime = kinds[i].runtime;

    const char *triple = dash ? dash + 1 : "", *processor = find_processor(triple);
    size_t length = (size_t)(processor - triple);
    while (length && triple[length - 1] == '-')
        length--;
    offkit_pair *pair = NEW(arena, offkit_pair, 1);
    NEED(pair && (!length || (api->triple = arena_string(arena, span_of(triple, length)))));
    api->arch = *processor ? processor : NULL;
    *pair = (offkit_pair){"id", id, strlen(id)};
    api->metadata = pair;
    api->metadata_count = 1;
    return OFFKIT_OK;
}

offkit_status bundle_check_cost(struct payload whole, uint64_t entries, uint64_t held,
                                offkit_error *err)
{
    if (whole.codec && entries > MOST_COMPRESSED_ENTRIES)
        return failure(err, OFFKIT_LIMIT, "a compressed bundle may have %d entries at most",
                       MOST_COMPRESSED_ENTRIES);
    if (whole.codec && held / MOST_HELD_PER_STORED_BYTE > whole.stored.size)
        return failure(err, OFFKIT_LIMIT,
                       "a bundle's table or text unpacks to over %d times its stored size",
                       MOST_HELD_PER_STORED_BYTE);
    return OFFKIT_OK;
}

offkit_status bundle_label(struct arena *arena, const struct container *container,
                           struct image *image, span id, offkit_error *err)
{
    id = span_trim_zeros(id); /* a writer may count the terminator, which comgr allows */
    if (!id.size || id.size > LONGEST_BUNDLE_ID || memchr(id.data, 0, id.size))
        return malformed(err, "a bundle entry's ID is empty, holds a NUL or has over %d bytes",
                         LONGEST_BUNDLE_ID);
    NEED(image->id = arena_string(arena, id));
    image->is_placeholder =
        is_host_id(image->id) && (!image->payload.size || container->layout.form == FORM_OBJECT);
    return bundle_apply_label(arena, image, err);
}

static int compare_offsets(const void *a, const void *b)
{
    uint64_t first = (*(struct image *const *)a)->payload.offset;
    uint64_t second = (*(struct image *const *)b)->payload.offset;
    return (first > second) - (first < second);
}

/* Looking at a compressed payload costs all that comes before it. So they are taken in the
 * stream's order, and not at all where the ID is one that only code objects are given. */
offkit_status bundle_detect_kinds(struct reading *reading, const struct container *container,
                                  offkit_error *err)
{
    VEC(struct image *) unknown = {0};
    FOR_EACH (slot, container->slots) {
        if (!(*slot)->payload.size)
            continue;
        if ((*slot)->payload.codec && starts_with((*slot)->id, "hipv4-amdgcn-"))
            (*slot)->api.kind = OFFKIT_KIND_AMDGPU;
        else
            NEED(PUSH(reading->arena, &unknown, *slot));
    }
    if (unknown.count)
        qsort((void *)unknown.items, unknown.count, sizeof(struct image *), compare_offsets);
    FOR_EACH (slot, unknown)
        TRY(image_detect_kind(reading, *slot, err));
    return OFFKIT_OK;
}

/* Up to release 5, HIP knew a code object of version 3 by its contents and not by its ID. */
static bool predates_lookup_by_id(const struct image *image)
{
    enum { ABI_OF_VERSION_3 = 1 };
    return !starts_with(image->id, "hipv4-") &&
           load_u8(image->payload.stored, EI_ABIVERSION) <= ABI_OF_VERSION_3;
}

/* comgr compares a plain bundle's IDs as text. A compressed one goes to the bundler, which parses
 * them, and takes OpenMP's entries too. */
const char *bundle_why_hip_skips(const struct image *image, uint64_t row_end)
{
    const offkit_image *api = &image->api;
    bool is_code = api->kind == OFFKIT_KIND_AMDGPU && api->triple, is_plain = !image->payload.codec;
    bool is_hips = api->runtime == OFFKIT_RUNTIME_HIP;
    if (!(is_code || same_text(api->arch, AMD_SPIRV)) ||
        !(is_hips || same_text(api->container->section, BUNDLE_SECTION)))
        return NULL;
    if (is_plain && row_end > HIP_TABLE_LIMIT)
        return "HIP reads 4096 bytes of a plain bundle's table, and the entry lies beyond them";
    if (is_plain && !is_hips)
        return "HIP skips an entry whose ID begins with neither hip nor hipv4";
    const char *spelling = is_plain ? "-" HIP_TRIPLE "--gfx" : "-" HIP_TRIPLE "-";
    if (!is_code || starts_with(strchr(image->id, '-'), spelling) ||
        (is_plain && predates_lookup_by_id(image)))
        return NULL;
    return "HIP 6 finds a code object only under an ID like hipv4-" HIP_TRIPLE "--gfx90a";
}

const char *bundle_make_id(struct arena *arena, const char *kind, const char *triple,
                           const char *arch)
{
    unsigned dashes = 0;
    for (const char *at = triple; *at; at++)
        dashes += *at == '-';
    static const char *const unknown_fields[] = {"-unknown-unknown-unknown", "-unknown-unknown",
                                                 "-unknown"};
    const char *missing = dashes >= 3                    ? ""
                          : ends_with(triple, "-amdhsa") ? "-"
                                                         : unknown_fields[dashes];
    return arena_printf(arena, "%s-%s%s-%s", kind, triple, missing, arch ? arch : "");
}

static offkit_status id_from_label(struct arena *arena, const offkit_image *image, const char **id,
                                   offkit_error *err)
{
    if (!image->triple)
        return image_failure(
            err, image, OFFKIT_INVALID,
            "does not say what it is for; give it as --image=file=FILE,triple=TRIPLE");
    bool for_amd = ends_with(image->triple, "-amdhsa") || ends_with(image->triple, "-amdhsa-");
    const char *kind = NULL;
    if (image->runtime == OFFKIT_RUNTIME_OPENMP)
        kind = "openmp";
    else if (for_amd && (image->runtime == OFFKIT_RUNTIME_HIP || !image->runtime))
        kind = image->kind == OFFKIT_KIND_AMDGPU ? "hipv4" : "hip";
    else if (image->runtime == OFFKIT_RUNTIME_HIP && image->kind == OFFKIT_KIND_SPIRV)
        kind = "hip";
    else
        return image_failure(
            err, image, OFFKIT_INVALID,
            "a bundle holds HIP and OpenMP images, and this one is for %s on %s; use --format %s",
            offkit_runtime_name(image->runtime), image->triple,
            image->runtime == OFFKIT_RUNTIME_CUDA ? "fatbin" : "offload");
    struct target target = image_target(image);
    if (for_amd && target.vendor == VENDOR_NONE)
        return image_failure(err, image, OFFKIT_INVALID,
                             "a bundle needs an arch such as gfx90a, not '%s'",
                             image->arch ? image->arch : "");
    bool is_respelled =
        image->runtime != OFFKIT_RUNTIME_OPENMP && device_of(image->triple) == DEVICE_AMDGPU;
    NEED(*id = bundle_make_id(arena, kind, is_respelled ? HIP_TRIPLE : image->triple,
                              for_amd ? target_name(&target).name : image->arch));
    return OFFKIT_OK;
}

offkit_status bundle_id(struct arena *arena, const offkit_image *image, const char **id,
                        offkit_error *err)
{
    *id = image_of(image)->id;
    if (!*id)
        TRY(id_from_label(arena, image, id, err));
    if (strlen(*id) > LONGEST_BUNDLE_ID)
        return failure(err, OFFKIT_LIMIT, "the bundle entry ID '%.60s...' has over %d bytes", *id,
                       LONGEST_BUNDLE_ID);
    return OFFKIT_OK;
}

static offkit_status clash(const offkit_image *a, const offkit_image *b, offkit_error *err)
{
    return invalid(
        err,
        "%s (%s) and %s (%s) would both match one device, and a runtime loads only one of them; leave one out",
        image_place(a).text, offkit_image_target(a), image_place(b).text, offkit_image_target(b));
}

/* Images can only clash with others for the same processor, so those are chained together. */
static offkit_status check_distinct(struct arena *arena, offkit_images images, offkit_error *err)
{
    struct map last_of_processor = {0};
    size_t *previous = NEW(arena, size_t, images.count);
    NEED(previous);
    for (size_t i = 0; i < images.count; i++) {
        const offkit_image *image = images.items[i];
        struct target target = image_target(image);
        const char *key;
        TRY(bundle_id(arena, image, &key, err));
        if (target.vendor == VENDOR_AMD)
            NEED(key = arena_printf(arena, "%d %s", image->runtime == OFFKIT_RUNTIME_OPENMP,
                                    target.processor));
        size_t *last = map_at(arena, &last_of_processor, span_of_string(key));
        NEED(last);
        for (size_t j = previous[i] = *last; j != MAP_MISSING; j = previous[j]) {
            struct target other = image_target(images.items[j]);
            if (target.vendor != VENDOR_AMD || target_overlaps(&target, &other))
                return clash(images.items[j], image, err);
        }
        *last = i;
    }
    return OFFKIT_OK;
}

offkit_status bundle_plan(struct arena *arena, const struct layout *layout, offkit_images images,
                          const char *host, offkit_images *slots, offkit_error *err)
{
    TRY(check_distinct(arena, images, err));
    bool needs_host = !same_text(host, "none"), for_hip = false;
    FOR_EACH (image, images) {
        needs_host &= !is_host_id(image_of(*image)->id);
        for_hip |=
            (*image)->runtime != OFFKIT_RUNTIME_OPENMP && (*image)->kind == OFFKIT_KIND_AMDGPU;
    }
    const offkit_image **list = NEW(arena, const offkit_image *, images.count + 1);
    struct image *empty = NEW(arena, struct image, 1);
    NEED(list && empty && (empty->id = bundle_make_id(arena, "host", host, NULL)));
    empty->is_placeholder = true;
    list[0] = &empty->api;
    for (size_t i = 0; i < images.count; i++)
        list[i + 1] = images.items[i];
    *slots = needs_host ? (offkit_images){list, images.count + 1} : images;

    uint64_t table_size;
    TRY(binary_bundle_table_size(arena, *slots, &table_size, err));
    if (for_hip && layout->form == FORM_BINARY && !layout->compression.codec &&
        table_size > HIP_TABLE_LIMIT)
        return failure(
            err, OFFKIT_LIMIT,
            "the HIP runtime reads %d bytes of a plain bundle's table, and %zu images need %" PRIu64
            "; use --compress or fewer images",
            HIP_TABLE_LIMIT, images.count, table_size);
    return OFFKIT_OK;
}

offkit_status bundle_write(const struct layout *layout, offkit_images slots, struct rope *out,
                           offkit_error *err)
{
    struct rope plain = {.arena = out->arena};
    struct rope *bundle = layout->compression.codec ? &plain : out;
    TRY(layout->form == FORM_TEXT ? text_bundle_write(layout, slots, bundle, err)
                                  : binary_bundle_write(layout, slots, bundle, err));
    if (bundle == out)
        return OFFKIT_OK;
    TRY(compressed_bundle_write(layout, bundle, out, err));
    struct payload written = {.codec = layout->compression.codec, .stored.size = (size_t)out->size};
    return bundle_check_cost(written, slots.count, layout->form == FORM_TEXT ? plain.size : 0, err);
}
