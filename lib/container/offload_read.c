#include "container/offload.h"

#include "container/offload_fields.h"
#include "support/text.h"

/* Pairs may share strings, but not so often that listing them dwarfs the container. */
enum { MOST_STRING_REUSE = 64 };

offkit_runtime offload_runtime_of(uint16_t number)
{
    switch (number) {
    case RUNTIME_OPENMP: return OFFKIT_RUNTIME_OPENMP;
    case RUNTIME_CUDA: return OFFKIT_RUNTIME_CUDA;
    case RUNTIME_HIP_TO_20:
    case RUNTIME_HIP: return OFFKIT_RUNTIME_HIP;
    case RUNTIME_SYCL: return OFFKIT_RUNTIME_SYCL;
    default: return OFFKIT_RUNTIME_NONE;
    }
}

static const char *nonempty(const char *text)
{
    return text && *text ? text : NULL;
}

void offload_apply_label(struct image *image)
{
    image->api.runtime = offload_runtime_of(image->runtime_number);
    image->api.triple = nonempty(image_metadata(&image->api, "triple"));
    image->api.arch = nonempty(image_metadata(&image->api, "arch"));
}

struct parser {
    struct reading *reading;
    struct container *container;
    uint64_t pairs_left, text_left, stored_left; /* budgets that keep reading linear */
};

static offkit_status read_pair(struct parser *parser, span row, offkit_pair *pair,
                               offkit_error *err)
{
    span bytes = parser->container->bytes, value;
    pair->key = span_string(bytes, load_le64(row, PAIR_KEY));
    bool has_size = row.size > PAIR_VALUE_SIZE;
    pair->value = has_size ? NULL : span_string(bytes, load_le64(row, PAIR_VALUE));
    uint64_t size = has_size ? load_le64(row, PAIR_VALUE_SIZE) : span_of_string(pair->value).size;
    if (!pair->key || !(has_size || pair->value) ||
        !span_slice(bytes, load_le64(row, PAIR_VALUE), size, &value))
        return malformed(err, "a metadata string runs past the end of the container");
    if (__builtin_sub_overflow(parser->text_left, strlen(pair->key) + size, &parser->text_left))
        return failure(err, OFFKIT_LIMIT,
                       "the metadata repeats to over %d times the container's size",
                       MOST_STRING_REUSE);
    if (has_size)
        NEED(pair->value = arena_string(parser->reading->arena, value));
    pair->value_size = value.size;
    return OFFKIT_OK;
}

/* Lists the pairs, but for the one that marks a payload as compressed. */
static offkit_status read_metadata(struct parser *parser, span entry, offkit_image *label,
                                   offkit_error *err)
{
    uint64_t count = load_le64(entry, ENTRY_PAIR_COUNT);
    uint64_t row_size = pair_size(parser->container->layout.version);
    span rows;
    if (!span_table(parser->container->bytes, load_le64(entry, ENTRY_PAIRS), count, row_size,
                    &rows))
        return malformed(err, "the metadata table runs past the end of the container");
    if (__builtin_sub_overflow(parser->pairs_left, count, &parser->pairs_left))
        return malformed(err, "metadata tables overlap");
    offkit_pair *pairs = NEW(parser->reading->arena, offkit_pair, (size_t)count);
    NEED(label->metadata = pairs);
    for (size_t i = 0; i < count; i++) {
        offkit_pair *pair = &pairs[label->metadata_count];
        TRY(read_pair(parser, span_record(rows, i, row_size), pair, err));
        if (same_text(pair->key, COMPRESSION_KEY) && same_text(pair->value, "zstd"))
            label->compression = OFFKIT_CODEC_ZSTD;
        else
            label->metadata_count++;
    }
    return OFFKIT_OK;
}

/* The tools let a GPU image go without an arch, but choosing one for a GPU needs it. */
static offkit_status complete_arch(struct arena *arena, struct image *image, offkit_error *err)
{
    struct identity identity;
    offkit_kind kind = image->api.kind;
    bool for_gpu =
        kind == OFFKIT_KIND_CUBIN || kind == OFFKIT_KIND_PTX || kind == OFFKIT_KIND_AMDGPU;
    if (!image->api.arch && for_gpu && image->payload.codec == OFFKIT_CODEC_NONE &&
        image_identify(image->payload.stored, &identity, NULL) == OFFKIT_OK && *identity.arch)
        NEED(image->api.arch = arena_string(arena, span_of_string(identity.arch)));
    return OFFKIT_OK;
}

static offkit_status read_entry(struct parser *parser, span entry, offkit_error *err)
{
    struct container *container = parser->container;
    offkit_image label = {0};
    span stored;
    TRY(read_metadata(parser, entry, &label, err));
    if (!span_slice(container->bytes, load_le64(entry, ENTRY_IMAGE),
                    load_le64(entry, ENTRY_IMAGE_SIZE), &stored))
        return malformed(err, "an image runs past the end of its container");
    if (__builtin_sub_overflow(parser->stored_left, stored.size, &parser->stored_left))
        return malformed(err, "an image overlaps another");
    uint64_t size = label.compression ? zstd_declared_size(stored) : stored.size;
    struct payload payload = payload_packed(container->input, stored, label.compression, size);
    TRY(payload_check(&payload, err));

    struct image *image = container_add(parser->reading->arena, container, payload);
    NEED(image);
    image->kind_number = load_le16(entry, ENTRY_KIND);
    image->runtime_number = load_le16(entry, ENTRY_RUNTIME);
    image->flags = load_le32(entry, ENTRY_FLAGS);
    image->api.metadata = label.metadata;
    image->api.metadata_count = label.metadata_count;
    offload_apply_label(image);
    TRY(image_detect_kind(parser->reading, image, err));
    return complete_arch(parser->reading->arena, image, err);
}

static offkit_status read_offload(struct reading *reading, span bytes, struct container *container,
                                  offkit_error *err)
{
    unsigned version = container->layout.version = load_le32(bytes, HEADER_VERSION);
    uint64_t total = load_le64(bytes, HEADER_TOTAL);
    if (bytes.size < HEADER_SIZE)
        return malformed(err, "truncated: the offload binary's header is incomplete");
    if (version != 1 && version != 2)
        return failure(err, OFFKIT_UNSUPPORTED, "offload binary version %u; offkit reads 1 and 2",
                       version);
    if (!span_slice(bytes, 0, total, &container->bytes))
        return malformed(err,
                         "truncated: the offload binary declares %" PRIu64 " bytes, but %zu remain",
                         total, bytes.size);

    uint64_t first = load_le64(bytes, HEADER_ENTRIES);
    uint64_t count = version == 1 ? 1 : load_le64(bytes, HEADER_COUNT);
    span entries;
    if (first < HEADER_SIZE || !span_table(container->bytes, first, count, ENTRY_SIZE, &entries))
        return malformed(err, "the offload binary's entries lie outside it");
    struct parser parser = {reading, container, total / pair_size(version),
                            total * MOST_STRING_REUSE, total};
    for (size_t i = 0; i < count; i++)
        TRY(read_entry(&parser, span_record(entries, i, ENTRY_SIZE), err));
    return container_check_overlap(reading->arena, container, first + entries.size, err);
}

static bool is_plausible(span bytes)
{
    uint32_t version = load_le32(bytes, HEADER_VERSION);
    return (version == 1 || version == 2) && load_le64(bytes, HEADER_ENTRIES) == HEADER_SIZE &&
           load_le64(bytes, HEADER_TOTAL) >= HEADER_SIZE + ENTRY_SIZE;
}

const struct container_format offload_format = {
    OFFKIT_FORMAT_OFFLOAD, {(const uint8_t *)MAGIC, sizeof MAGIC - 1}, is_plausible, read_offload};
