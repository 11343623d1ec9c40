#include "base/rope.h"

#include <sys/mman.h>

/* Fewer bytes than this are quicker to copy than to map. */
#define SMALLEST_MAPPED (256 * KIB)
/* A rope's size may rest on what a file declares. Past this, memory grows as the bytes arrive. */
#define LARGEST_BELIEVED (128 * MIB)

void rope_payload(struct rope *rope, struct payload payload)
{
    if (payload.size && PUSH(rope->arena, &rope->pieces, payload))
        rope->size += payload.size;
}

void rope_add(struct rope *rope, span bytes)
{
    rope_payload(rope, payload_plain(NULL, bytes));
}

void rope_copy(struct rope *rope, const void *data, size_t size)
{
    const char *copy = arena_string(rope->arena, span_of(data, size));
    if (copy)
        rope_add(rope, span_of(copy, size));
}

void rope_adopt(struct rope *rope, struct buffer *buffer)
{
    span bytes;
    if (arena_adopt(rope->arena, buffer, &bytes))
        rope_add(rope, bytes);
}

void rope_zeros(struct rope *rope, uint64_t count)
{
    static const uint8_t zeros[16 * KIB];
    for (; count; count -= MIN_OF(count, sizeof zeros))
        rope_add(rope, span_first(span_of(zeros, sizeof zeros), count));
}

void rope_align(struct rope *rope, uint64_t alignment)
{
    rope_zeros(rope, align_up(rope->size, alignment) - rope->size);
}

void rope_append(struct rope *rope, const struct rope *other)
{
    rope->arena->failed |= other->arena && other->arena->failed;
    FOR_EACH (piece, other->pieces)
        rope_payload(rope, *piece);
}

offkit_status rope_check_unchanged(const struct rope *rope, offkit_error *err)
{
    const struct input *checked = NULL;
    FOR_EACH (piece, rope->pieces) {
        if (piece->input && piece->input != checked)
            TRY(input_check_unchanged(checked = piece->input, err));
    }
    return OFFKIT_OK;
}

offkit_status rope_read(const struct rope *rope, rope_consumer *take, void *context,
                        offkit_error *err)
{
    CLEANUP(payload_reader_free) struct payload_reader reader = {0};
    NEED(!rope->arena->failed);
    FOR_EACH (piece, rope->pieces) {
        span bytes;
        TRY_AT(payload_read(&reader, piece, &bytes, err), "%s: offset %" PRIu64, piece->input->name,
               span_offset(piece->input->bytes, piece->stored));
        TRY(take(context, piece->codec == OFFKIT_CODEC_NONE ? piece->input : NULL, bytes, err));
    }
    return rope_check_unchanged(rope, err);
}

static offkit_status append(void *out, const struct input *source, span bytes, offkit_error *err)
{
    (void)source;
    buffer_append(out, bytes.data, bytes.size);
    NEED(!((struct buffer *)out)->failed);
    return OFFKIT_OK;
}

offkit_status rope_flatten(const struct rope *rope, struct buffer *out, offkit_error *err)
{
    return rope_read(rope, append, out, err);
}

static offkit_status place(void *context, const struct input *source, span bytes, offkit_error *err)
{
    uint8_t **end = context;
    size_t mapped = 0;
    if (source && bytes.size >= SMALLEST_MAPPED)
        TRY(input_map_again(source, bytes, *end, &mapped, err));
    memcpy(*end + mapped, bytes.data + mapped, bytes.size - mapped);
    *end += bytes.size;
    return OFFKIT_OK;
}

offkit_status rope_view(const struct rope *rope, struct rope_view *view, offkit_error *err)
{
    size_t size = (size_t)rope->size;
    NEED(!rope->arena->failed && size == rope->size);
    if (rope->pieces.count == 1 && rope->pieces.items[0].codec == OFFKIT_CODEC_NONE) {
        view->bytes = rope->pieces.items[0].stored;
        return OFFKIT_OK;
    }
    if (size < SMALLEST_MAPPED || size > LARGEST_BELIEVED) {
        TRY(rope_flatten(rope, &view->copy, err));
        view->bytes = span_of(view->copy.data, view->copy.size);
        return OFFKIT_OK;
    }
    uint8_t *end = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    NEED(end != MAP_FAILED);
    prefer_huge_pages(end, size);
    *view = (struct rope_view){span_of(end, size), .is_mapping = true};
    return rope_read(rope, place, (void *)&end, err);
}

void rope_view_free(struct rope_view *view)
{
    if (view->is_mapping)
        munmap((void *)view->bytes.data, view->bytes.size);
    buffer_free(&view->copy);
}
