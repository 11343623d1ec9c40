#include "container/store.h"

#include "base/parallel.h"
#include "container/fatbin.h"

/* fatbinary's default. */
enum { FATBIN_ZSTD_LEVEL = 5 };

struct store {
    const struct layout *layout;
    offkit_images images;
    struct stored_image *stored;
    VEC(size_t) pending; /* the images that need more than a reference to their bytes */
    struct buffer *buffers;
};

static offkit_codec wanted_codec(const struct layout *layout, const offkit_image *image)
{
    const offkit_compression *asked = &layout->compression;
    bool native = image_of(image)->label_format == layout->format;
    if (native && layout->format == OFFKIT_FORMAT_FATBIN &&
        fatbin_is_opaque(image_of(image)->header))
        return OFFKIT_CODEC_NONE;
    return asked->codec || asked->decompress || !native ? asked->codec : image->compression;
}

static bool needs_terminator(const struct layout *layout, const offkit_image *image)
{
    return layout->format == OFFKIT_FORMAT_FATBIN && image->kind == OFFKIT_KIND_PTX;
}

static offkit_status store_pending(void *context, size_t task, unsigned worker, offkit_error *err)
{
    (void)worker;
    const struct store *store = context;
    const struct layout *layout = store->layout;
    size_t index = store->pending.items[task];
    const offkit_image *image = store->images.items[index];
    struct stored_image *stored = &store->stored[index];

    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    struct payload payload;
    TRY(image_payload(&arena, image, &payload, err));
    rope_payload(&rope, payload);
    rope_zeros(&rope, needs_terminator(layout, image));
    stored->size = rope.size;
    if (stored->codec == OFFKIT_CODEC_NONE)
        return rope_flatten(&rope, &store->buffers[task], err);

    struct compression how = {stored->codec, layout->compression.level,
                              .jobs = store->pending.count == 1 ? layout->jobs : 1};
    if (!how.level && how.codec == OFFKIT_CODEC_ZSTD && layout->format == OFFKIT_FORMAT_FATBIN)
        how.level = FATBIN_ZSTD_LEVEL;
    return compress_rope(&rope, &how, &store->buffers[task], err);
}

/* Fills in `stored` if the image's bytes can be referred to as they are. */
static bool store_by_reference(const struct layout *layout, const offkit_image *image,
                               struct stored_image *stored)
{
    const struct image *source = image_of(image);
    const struct payload *payload = &source->payload;
    *stored = (struct stored_image){*payload, wanted_codec(layout, image), payload->size};
    if (stored->codec == OFFKIT_CODEC_NONE)
        return !source->ends_in_nul && !needs_terminator(layout, image);
    stored->payload = payload_plain(payload->input, payload->stored);
    return source->label_format == layout->format && payload->codec == stored->codec &&
           !layout->compression.level;
}

offkit_status images_store(struct arena *arena, const struct layout *layout, offkit_images images,
                           struct stored_image **stored, offkit_error *err)
{
    struct store store = {layout, images, NEW(arena, struct stored_image, images.count)};
    NEED(*stored = store.stored);
    for (size_t i = 0; i < images.count; i++)
        if (!store_by_reference(layout, images.items[i], &store.stored[i]))
            NEED(PUSH(arena, &store.pending, i));
    NEED(store.buffers = NEW(arena, struct buffer, store.pending.count));
    offkit_status status =
        parallel_for(layout->jobs, store.pending.count, store_pending, &store, err);
    for (size_t task = 0; task < store.pending.count; task++) {
        span bytes;
        if (arena_adopt(arena, &store.buffers[task], &bytes))
            store.stored[store.pending.items[task]].payload = payload_plain(NULL, bytes);
    }
    TRY(status);
    NEED(!arena->failed);
    return store.pending.count ? images_check_unchanged(images, err) : OFFKIT_OK;
}
