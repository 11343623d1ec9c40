/* Finding equal images. Only those of one kind, target and size can be equal, so most are never
 * read. */
#include "analyze/size/measure.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct candidate {
    const struct item *item;
    XXH128_hash_t hash;
    bool has_rival;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_contents(const struct candidate *first, const struct candidate *second)
{
    const offkit_image *a = first->item->image, *b = second->item->image;
    if (a->size != b->size || a->kind != b->kind)
        return a->size != b->size ? ORDER(a->size, b->size) : ORDER(a->kind, b->kind);
    int order = strcmp(first->item->share.names[OFFKIT_VIEW_ARCH],
                       second->item->share.names[OFFKIT_VIEW_ARCH]);
    return order ? order : XXH128_cmp(&first->hash, &second->hash);
}

static int compare_places(const void *a, const void *b)
{
    return ORDER(((const struct candidate *)a)->item, ((const struct candidate *)b)->item);
}

static int compare_candidates(const void *a, const void *b)
{
    int order = compare_contents(a, b);
    return order ? order : compare_places(a, b);
}

static int compare_waste(const void *a, const void *b)
{
    const offkit_duplicate *first = a, *second = b;
    if (first->wasted != second->wasted)
        return ORDER(second->wasted, first->wasted);
    int order = strcmp(first->copies->file, second->copies->file);
    return order ? order : ORDER(first->copies->index, second->copies->index);
}

static offkit_status hash_image(void *context, size_t position, const offkit_image *image,
                                span bytes, offkit_error *err)
{
    (void)image, (void)err;
    ((struct candidate *)context)[position].hash = XXH3_128bits(bytes.data, bytes.size);
    return OFFKIT_OK;
}

/* Keeps those that nothing known so far tells from another, in the order of their files. */
static size_t keep_rivals(struct candidate *candidates, size_t count)
{
    size_t kept = 0;
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t i = 1; i < count; i++)
        if (compare_contents(&candidates[i - 1], &candidates[i]) == 0)
            candidates[i - 1].has_rival = candidates[i].has_rival = true;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].has_rival)
            candidates[kept++] = candidates[i];
    qsort(candidates, kept, sizeof *candidates, compare_places);
    return kept;
}

static offkit_status describe(struct arena *arena, const struct candidate *equal, size_t count,
                              offkit_duplicate *duplicate, offkit_error *err)
{
    offkit_copy *copies = NEW(arena, offkit_copy, count);
    uint64_t total = 0, smallest = UINT64_MAX;
    NEED(copies);
    for (size_t i = 0; i < count; i++) {
        const offkit_image *image = equal[i].item->image;
        copies[i] = (offkit_copy){arena_strdup(arena, image->container->file),
                                  arena_strdup(arena, image->container->member), image->index,
                                  equal[i].item->share.stored};
        total += copies[i].stored;
        smallest = MIN_OF(smallest, copies[i].stored);
    }
    const offkit_image *first = equal->item->image;
    *duplicate = (offkit_duplicate){first->kind, arena_strdup(arena, offkit_image_target(first)),
                                    first->size, total - smallest,
                                    copies,      count};
    NEED(!arena->failed);
    return OFFKIT_OK;
}

offkit_status find_duplicates(struct measurement *measurement, offkit_error *err)
{
    size_t count = measurement->items.count, found = 0;
    struct candidate *candidates = NEW(&measurement->scratch, struct candidate, count);
    const offkit_image **images = NEW(&measurement->scratch, const offkit_image *, count);
    NEED(candidates && images);
    for (size_t i = 0; i < count; i++)
        candidates[i].item = &measurement->items.items[i];
    count = keep_rivals(candidates, count);
    for (size_t i = 0; i < count; i++)
        images[i] = candidates[i].item->image;
    TRY(offkit_visit((offkit_images){images, count}, measurement->options.jobs, hash_image,
                     candidates, err));
    qsort(candidates, count, sizeof *candidates, compare_candidates);

    offkit_duplicate *duplicates = NEW(&measurement->arena, offkit_duplicate, count / 2);
    NEED(duplicates);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_contents(&candidates[first], &candidates[end]) == 0)
            end++;
        if (end - first > 1)
            TRY(describe(&measurement->arena, &candidates[first], end - first, &duplicates[found++],
                         err));
    }
    qsort(duplicates, found, sizeof *duplicates, compare_waste);
    measurement->api.duplicates = duplicates;
    measurement->api.duplicate_count = found;
    return OFFKIT_OK;
}
