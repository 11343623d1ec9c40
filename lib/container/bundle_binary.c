#include "container/bundle.h"

enum { HEADER_COUNT = 24, HEADER_SIZE = 32 };
enum { ROW_OFFSET = 0, ROW_PAYLOAD_SIZE = 8, ROW_ID_SIZE = 16, ROW_SIZE = 24 };
#define LARGEST_TABLE (16 * MIB)
#define LARGEST_ALIGNMENT MIB

/* Slices the row at the start of `*rest` and moves past it. */
static bool take_row(span *rest, span *row, span *id)
{
    if (!span_slice(*rest, 0, ROW_SIZE, row) ||
        !span_slice(*rest, ROW_SIZE, load_le64(*row, ROW_ID_SIZE), id))
        return false;
    *rest = span_from(*rest, ROW_SIZE + id->size);
    return true;
}

static bool slice_table(span bytes, span *table)
{
    span rest = span_from(bytes, HEADER_SIZE), row, id;
    for (uint64_t count = load_le64(bytes, HEADER_COUNT); count; count--)
        if (!take_row(&rest, &row, &id))
            return false;
    *table = span_first(bytes, bytes.size - rest.size);
    return bytes.size >= HEADER_SIZE;
}

/* The table's size is not recorded, so ever longer beginnings are tried. The result is a copy if
 * the bundle is compressed. */
static offkit_status load_table(struct reading *reading, struct payload whole, span *table,
                                offkit_error *err)
{
    for (uint64_t size = 4 * KIB; size <= LARGEST_TABLE; size *= 4) {
        struct payload head = payload_part(whole, 0, size);
        span bytes;
        TRY(payload_read(reading->scratch, &head, &bytes, err));
        TRY(bundle_check_cost(whole, load_le64(bytes, HEADER_COUNT), size / 4, err));
        if (slice_table(bytes, table)) {
            if (whole.codec)
                NEED(table->data = (const uint8_t *)arena_string(reading->arena, *table));
            return OFFKIT_OK;
        }
        if (head.size == whole.size)
            return malformed(err, "truncated: the bundle's table runs past the end");
    }
    return failure(err, OFFKIT_LIMIT, "the bundle's table is larger than the limit of 16 MiB");
}

static bool has_alignment(span table, uint64_t alignment)
{
    span rest = span_from(table, HEADER_SIZE), row, id;
    for (uint64_t end = table.size; take_row(&rest, &row, &id);
         end += load_le64(row, ROW_PAYLOAD_SIZE)) {
        end = align_up(end, alignment);
        if (load_le64(row, ROW_OFFSET) != end)
            return false;
    }
    return true;
}

/* An alignment with which the writer would put every payload where it is; HIP's if in doubt. */
static uint64_t infer_alignment(span table)
{
    if (!has_alignment(table, HIP_ALIGNMENT))
        for (uint64_t alignment = 1; alignment <= LARGEST_ALIGNMENT; alignment *= 2)
            if (has_alignment(table, alignment))
                return alignment;
    return HIP_ALIGNMENT;
}

static void note_skipped(span table, struct container *container)
{
    span rest = span_from(table, HEADER_SIZE), row, id;
    for (struct image **slot = container->slots.items; take_row(&rest, &row, &id); slot++)
        (*slot)->why_hip_skips = bundle_why_hip_skips(*slot, table.size - rest.size);
}

offkit_status binary_bundle_read(struct reading *reading, struct payload whole,
                                 struct container *container, uint64_t *size, offkit_error *err)
{
    span table, row, id;
    TRY(load_table(reading, whole, &table, err));
    *size = table.size;
    for (span rest = span_from(table, HEADER_SIZE); take_row(&rest, &row, &id);) {
        uint64_t offset = load_le64(row, ROW_OFFSET), length = load_le64(row, ROW_PAYLOAD_SIZE);
        if (offset > whole.size || length > whole.size - offset)
            return malformed(err, "truncated: bundle entry %.*s runs past the end",
                             (int)MIN_OF(id.size, 200), (const char *)id.data);
        *size = MAX_OF(*size, offset + length);
        NEED(container_add(reading->arena, container, payload_part(whole, offset, length)));
    }
    TRY(container_check_overlap(reading->arena, container, table.size, err));
    struct image **slot = container->slots.items;
    for (span rest = span_from(table, HEADER_SIZE); take_row(&rest, &row, &id);)
        TRY(bundle_label(reading->arena, container, *slot++, id, err));
    container->layout.alignment = infer_alignment(table);
    TRY(bundle_detect_kinds(reading, container, err));
    note_skipped(table, container);
    return OFFKIT_OK;
}

static offkit_status read_bundle(struct reading *reading, span bytes, struct container *container,
                                 offkit_error *err)
{
    uint64_t size;
    container->bytes = bytes;
    TRY(binary_bundle_read(reading, payload_plain(container->input, bytes), container, &size, err));
    container->bytes = span_first(bytes, size);
    return OFFKIT_OK;
}

static bool is_plausible(span bytes)
{
    span rest = span_from(bytes, HEADER_SIZE), row, id;
    uint64_t count = load_le64(bytes, HEADER_COUNT);
    return count && count <= LARGEST_TABLE / ROW_SIZE && take_row(&rest, &row, &id) &&
           span_find(span_first(id, 8), SPAN_LITERAL("-")) < MIN_OF(id.size, 8);
}

const struct container_format bundle_format = {
    OFFKIT_FORMAT_BUNDLE,
    {(const uint8_t *)BUNDLE_MAGIC, sizeof BUNDLE_MAGIC - 1},
    is_plausible,
    read_bundle};

offkit_status binary_bundle_table_size(struct arena *arena, offkit_images slots, uint64_t *size,
                                       offkit_error *err)
{
    *size = HEADER_SIZE;
    FOR_EACH (slot, slots) {
        const char *id;
        TRY(bundle_id(arena, *slot, &id, err));
        *size += ROW_SIZE + strlen(id);
    }
    if (*size > LARGEST_TABLE)
        return failure(err, OFFKIT_LIMIT,
                       "the bundle's table would be larger than the limit of 16 MiB");
    return OFFKIT_OK;
}

offkit_status binary_bundle_write(const struct layout *layout, offkit_images slots,
                                  struct rope *out, offkit_error *err)
{
    struct payload *payloads = NEW(out->arena, struct payload, slots.count);
    uint64_t end;
    NEED(payloads);
    if (layout->alignment > LARGEST_ALIGNMENT || (layout->alignment & (layout->alignment - 1)))
        return invalid(err, "a bundle's alignment must be a power of two, up to 1 MiB");
    TRY(binary_bundle_table_size(out->arena, slots, &end, err));

    uint8_t header[HEADER_SIZE] = BUNDLE_MAGIC, row[ROW_SIZE];
    store_le(header + HEADER_COUNT, 8, slots.count);
    rope_copy(out, header, sizeof header);
    for (size_t i = 0; i < slots.count; i++) {
        const char *id;
        TRY(bundle_id(out->arena, slots.items[i], &id, err));
        TRY(image_payload(out->arena, slots.items[i], &payloads[i], err));
        end = align_up(end, layout->alignment);
        store_le(row + ROW_OFFSET, 8, end);
        store_le(row + ROW_PAYLOAD_SIZE, 8, payloads[i].size);
        store_le(row + ROW_ID_SIZE, 8, strlen(id));
        rope_copy(out, row, sizeof row);
        rope_add(out, span_of_string(id));
        end += payloads[i].size;
    }
    for (size_t i = 0; i < slots.count; i++) {
        rope_align(out, layout->alignment);
        rope_payload(out, payloads[i]);
    }
    return OFFKIT_OK;
}
