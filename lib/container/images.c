/* Getting at images' bytes. */
#include "container/container.h"

#include "base/output.h"
#include "base/parallel.h"
#include "support/text.h"

#include <stdio.h>

enum { MOST_NESTED = 4 };

struct place place_in_file(const char *file, const char *member)
{
    struct place place;
    if (member)
        snprintf(place.text, sizeof place.text, "%.300s(%.150s)", file, member);
    else
        snprintf(place.text, sizeof place.text, "%.450s", file);
    return place;
}

struct place image_place(const offkit_image *image)
{
    struct place place = place_in_file(image->container->file, image->container->member);
    size_t length = strlen(place.text);
    if (image->container->format != OFFKIT_FORMAT_NONE)
        snprintf(place.text + length, sizeof place.text - length, ": image %zu", image->index);
    return place;
}

const char *offkit_image_target(const offkit_image *image)
{
    bool has_arch = !same_text(image->arch, "") && !same_text(image->arch, "generic");
    return has_arch ? image->arch : image->triple;
}

const char *image_metadata(const offkit_image *image, const char *key)
{
    /* As in LLVM, the last of a repeated key counts. */
    for (size_t i = image->metadata_count; i > 0; i--)
        if (strcmp(image->metadata[i - 1].key, key) == 0)
            return image->metadata[i - 1].value;
    return NULL;
}

offkit_status image_read(struct payload_reader *reader, const offkit_image *image, span *bytes,
                         offkit_error *err)
{
    TRY_AT(payload_read(reader, &image_of(image)->payload, bytes, err), "%s: offset %" PRIu64,
           image_place(image).text, image->offset);
    if (image_of(image)->ends_in_nul)
        *bytes = span_trim_zeros(*bytes);
    return OFFKIT_OK;
}

offkit_status image_load(struct arena *arena, const offkit_image *image, span *bytes,
                         offkit_error *err)
{
    CLEANUP(payload_reader_free) struct payload_reader reader = {0};
    span kept;
    TRY(image_read(&reader, image, bytes, err));
    if (!reader.out.data)
        return OFFKIT_OK;
    NEED(arena_adopt(arena, &reader.out, &kept));
    return input_check_unchanged(container_of(image)->input, err);
}

struct payload loaded_payload(const offkit_image *image, span bytes)
{
    const struct payload *stored = &image_of(image)->payload;
    return payload_plain(stored->codec ? NULL : stored->input, bytes);
}

offkit_status image_payload(struct arena *arena, const offkit_image *image, struct payload *payload,
                            offkit_error *err)
{
    *payload = image_of(image)->payload;
    if (image_of(image)->ends_in_nul) {
        span bytes;
        TRY(image_load(arena, image, &bytes, err));
        *payload = payload_plain(NULL, bytes);
    }
    return OFFKIT_OK;
}

offkit_status offkit_image_write(const offkit_image *image, offkit_output *output,
                                 offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    struct payload payload;
    TRY(image_payload(&arena, image, &payload, err));
    rope_payload(&rope, payload);
    return output_rope(output, &rope, err);
}

offkit_status images_check_unchanged(offkit_images images, offkit_error *err)
{
    const struct input *checked = NULL;
    FOR_EACH (image, images) {
        if (container_of(*image)->input != checked)
            TRY(input_check_unchanged(checked = container_of(*image)->input, err));
    }
    return OFFKIT_OK;
}

typedef VEC(const offkit_image *) image_list;

static offkit_status flatten_into(struct reading *reading, const offkit_image *image,
                                  unsigned depth, image_list *flat, offkit_error *err)
{
    if (image->kind != OFFKIT_KIND_FATBIN && image->kind != OFFKIT_KIND_BUNDLE) {
        NEED(PUSH(reading->arena, flat, image));
        return OFFKIT_OK;
    }
    if (depth == MOST_NESTED)
        return image_failure(err, image, OFFKIT_LIMIT, "containers are nested more than %d deep",
                             MOST_NESTED);
    span rest;
    TRY(image_load(reading->arena, image, &rest, err));
    const struct input *input = input_of_memory(reading->arena, image_place(image).text, rest);
    while (rest.size) {
        const struct container_format *format = container_format_of(rest);
        struct container *inner = NEW(reading->arena, struct container, 1);
        NEED(input && inner);
        if (!format)
            return image_failure(err, image, OFFKIT_MALFORMED,
                                 "stray bytes follow the container it holds");
        *inner = (struct container){.api.file = input->name, .input = input};
        TRY_IMAGE(container_read(reading, format, rest, inner, err), image);
        FOR_EACH (held, inner->api.images) {
            ((offkit_image *)*held)->index = image->index;
            TRY(flatten_into(reading, *held, depth + 1, flat, err));
        }
        rest = span_from(rest, inner->bytes.size);
        rest = span_from(rest, span_leading_zeros(rest));
    }
    return OFFKIT_OK;
}

offkit_status images_flatten(struct arena *arena, offkit_images images, offkit_images *flat,
                             offkit_error *err)
{
    CLEANUP(payload_reader_free) struct payload_reader scratch = {0};
    struct reading reading = {arena, &scratch};
    image_list list = {0};
    FOR_EACH (image, images)
        TRY(flatten_into(&reading, *image, 0, &list, err));
    *flat = (offkit_images){list.items, list.count};
    return OFFKIT_OK;
}

struct visit {
    offkit_images images;
    offkit_visitor *visitor;
    void *context;
    VEC(size_t) run_starts; /* a run is the images of one compressed stream, or a single image */
    struct payload_reader *readers;
};

static offkit_status visit_run(void *context, size_t run, unsigned worker, offkit_error *err)
{
    const struct visit *visit = context;
    for (size_t i = visit->run_starts.items[run]; i < visit->run_starts.items[run + 1]; i++) {
        const offkit_image *image = visit->images.items[i];
        span bytes;
        TRY(image_read(&visit->readers[worker], image, &bytes, err));
        TRY_IMAGE(visit->visitor(visit->context, i, image, bytes, err), image);
    }
    return OFFKIT_OK;
}

static bool share_stream(const offkit_image *a, const offkit_image *b)
{
    return image_of(a)->payload.codec != OFFKIT_CODEC_NONE &&
           image_of(a)->payload.stored.data == image_of(b)->payload.stored.data;
}

offkit_status offkit_visit(offkit_images images, unsigned jobs, offkit_visitor *visitor,
                           void *context, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct visit visit = {images, visitor, context};
    for (size_t i = 0; i <= images.count; i++)
        if (i == 0 || i == images.count || !share_stream(images.items[i - 1], images.items[i]))
            NEED(PUSH(&arena, &visit.run_starts, i));
    size_t runs = visit.run_starts.count - 1;
    unsigned workers = parallel_workers(jobs, runs);
    NEED(visit.readers = NEW(&arena, struct payload_reader, workers));
    offkit_status status = parallel_for(workers, runs, visit_run, &visit, err);
    for (unsigned i = 0; i < workers; i++)
        payload_reader_free(&visit.readers[i]);
    return status ? status : images_check_unchanged(images, err);
}
