#include "container/container.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"

#include <stdlib.h>

const struct container_format *const binary_formats[] = {
    &offload_format,
    &fatbin_format,
    &bundle_format,
    &compressed_bundle_format,
};

const struct container_format *container_format_of(span bytes)
{
    for (size_t i = 0; i < COUNT_OF(binary_formats); i++)
        if (span_starts_with(bytes, binary_formats[i]->magic))
            return binary_formats[i];
    /* Text has no fixed first bytes. */
    return text_bundle_format.is_plausible(bytes) ? &text_bundle_format : NULL;
}

struct image *container_add(struct arena *arena, struct container *container,
                            struct payload payload)
{
    struct image *image = NEW(arena, struct image, 1);
    if (!image || !PUSH(arena, &container->slots, image))
        return NULL;
    image->payload = payload;
    image->label_format = container->layout.format;
    image->api = (offkit_image){.container = &container->api,
                                .offset = span_offset(payload.input->bytes, payload.stored),
                                .stored_size = payload.stored.size,
                                .size = payload.size,
                                .compression = payload.codec};
    if (payload.size < payload.stream_size)
        image->api.stored_size = (uint64_t)((double)payload.stored.size * (double)payload.size /
                                            (double)payload.stream_size);
    return image;
}

offkit_status container_finish(struct arena *arena, struct container *container, offkit_error *err)
{
    const offkit_image **listed = NEW(arena, const offkit_image *, container->slots.count);
    size_t count = 0;
    NEED(listed);
    FOR_EACH (slot, container->slots) {
        if (!(*slot)->is_placeholder)
            listed[count++] = &(*slot)->api;
    }
    container->api.format = container->layout.format;
    container->api.offset = span_offset(container->input->bytes, container->bytes);
    container->api.size = container->bytes.size;
    container->api.images = (offkit_images){listed, count};
    container->unit = container;
    return OFFKIT_OK;
}

offkit_status container_read(struct reading *reading, const struct container_format *format,
                             span bytes, struct container *container, offkit_error *err)
{
    container->layout.format = format->format;
    TRY(format->read(reading, bytes, container, err));
    return container_finish(reading->arena, container, err);
}

struct range {
    uint64_t start, size;
};

static int compare_ranges(const void *a, const void *b)
{
    const struct range *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

offkit_status container_check_overlap(struct arena *arena, const struct container *container,
                                      uint64_t table_size, offkit_error *err)
{
    struct range *ranges = NEW(arena, struct range, container->slots.count);
    size_t count = 0;
    NEED(ranges);
    FOR_EACH (slot, container->slots) {
        const struct payload *payload = &(*slot)->payload;
        bool in_shared_stream = payload->size < payload->stream_size;
        struct range range = {span_offset(container->bytes, payload->stored), payload->stored.size};
        if (payload->size)
            ranges[count++] =
                in_shared_stream ? (struct range){payload->offset, payload->size} : range;
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].start < (i ? ranges[i - 1].start + ranges[i - 1].size : table_size))
            return malformed(err, "the image at %" PRIu64 " in the container overlaps %s",
                             ranges[i].start, i ? "another" : "its table");
    }
    return OFFKIT_OK;
}

offkit_status image_detect_kind(struct reading *reading, struct image *image, offkit_error *err)
{
    struct payload head = image->payload;
    if (head.codec != OFFKIT_CODEC_NONE)
        head = payload_part(head, 0, 4 * KIB);
    span bytes;
    TRY(payload_read(reading->scratch, &head, &bytes, err));
    image->api.kind = image_kind(bytes);
    return OFFKIT_OK;
}

offkit_status container_write(const struct layout *layout, offkit_images slots, struct rope *out,
                              offkit_error *err)
{
    struct rope container = {.arena = out->arena};
    switch (layout->format) {
    case OFFKIT_FORMAT_BUNDLE: TRY(bundle_write(layout, slots, &container, err)); break;
    case OFFKIT_FORMAT_FATBIN: TRY(fatbin_write(layout, slots, &container, err)); break;
    default: TRY(offload_write(layout, slots, &container, NULL, err)); break;
    }
    rope_append(out, &container);
    return OFFKIT_OK;
}
