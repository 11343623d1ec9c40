#include "container/offload.h"

#include "base/map.h"
#include "container/offload_fields.h"
#include "container/store.h"
#include "support/text.h"

#include <stdlib.h>

uint16_t offload_runtime_number(offkit_runtime runtime, unsigned llvm)
{
    switch (runtime) {
    case OFFKIT_RUNTIME_OPENMP: return RUNTIME_OPENMP;
    case OFFKIT_RUNTIME_CUDA: return RUNTIME_CUDA;
    case OFFKIT_RUNTIME_HIP: return llvm && llvm <= 20 ? RUNTIME_HIP_TO_20 : RUNTIME_HIP;
    case OFFKIT_RUNTIME_SYCL: return RUNTIME_SYCL;
    default: return 0;
    }
}

uint16_t offload_kind_number(offkit_kind kind, unsigned llvm)
{
    switch (kind) {
    case OFFKIT_KIND_ELF:
    case OFFKIT_KIND_AMDGPU: return KIND_OBJECT;
    case OFFKIT_KIND_BITCODE: return KIND_BITCODE;
    case OFFKIT_KIND_CUBIN: return KIND_CUBIN;
    case OFFKIT_KIND_FATBIN:
    case OFFKIT_KIND_BUNDLE: return KIND_FATBIN;
    case OFFKIT_KIND_PTX: return KIND_PTX;
    case OFFKIT_KIND_SPIRV: return llvm >= 23 ? KIND_SPIRV : KIND_NONE;
    default: return KIND_NONE;
    }
}

uint16_t offload_kind_number_by_name(const char *path, offkit_kind kind)
{
    static const char *const extensions[] = {[KIND_OBJECT] = ".o",
                                             [KIND_BITCODE] = ".bc",
                                             [KIND_CUBIN] = ".cubin",
                                             [KIND_FATBIN] = ".fatbin",
                                             [KIND_PTX] = ".s"};
    if (kind == OFFKIT_KIND_BITCODE)
        return KIND_BITCODE;
    for (size_t number = KIND_OBJECT; number < COUNT_OF(extensions); number++)
        if (ends_with(path, extensions[number]))
            return (uint16_t)number;
    return KIND_NONE;
}

/* An image as it will be stored. */
struct entry {
    const offkit_image *image;
    VEC(offkit_pair) pairs;
    struct payload stored;
};

struct string_table {
    struct arena arena;
    VEC(span) strings;
    struct map offsets;
    struct buffer bytes;
};

static void string_table_free(struct string_table *table)
{
    arena_free(&table->arena);
    buffer_free(&table->bytes);
}

/* Descending by reversed bytes, which puts a string straight after those that end with it. */
static int compare_tails(const void *a, const void *b)
{
    const span *first = a, *second = b;
    for (size_t i = 1; i <= first->size && i <= second->size; i++) {
        int order = second->data[second->size - i] - first->data[first->size - i];
        if (order)
            return order;
    }
    return (second->size > first->size) - (second->size < first->size);
}

static span value_of(const offkit_pair *pair)
{
    return span_of(pair->value, pair->value_size);
}

/* Builds the table as LLVM does, sharing tails, so that the containers are identical. */
static offkit_status build_strings(const struct entry *entries, size_t count,
                                   struct string_table *table, offkit_error *err)
{
    struct arena *arena = &table->arena;
    NEED(PUSH(arena, &table->strings, SPAN_LITERAL("")));
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (pair, entries[i].pairs)
            NEED(PUSH(arena, &table->strings, span_of_string(pair->key)) &&
                 PUSH(arena, &table->strings, value_of(pair)));
    }
    qsort(table->strings.items, table->strings.count, sizeof(span), compare_tails);
    buffer_fill(&table->bytes, 0, 1);
    span last = {0};
    FOR_EACH (string, table->strings) {
        if (string->size > last.size ||
            !span_equal(span_from(last, last.size - string->size), *string)) {
            last = *string;
            buffer_append(&table->bytes, last.data, last.size);
            buffer_fill(&table->bytes, 0, 1);
        }
        size_t *offset = map_at(arena, &table->offsets, *string);
        NEED(offset && !table->bytes.failed);
        *offset = string->size ? table->bytes.size - 1 - string->size : 0;
    }
    return OFFKIT_OK;
}

static void write_entry(const struct layout *layout, const struct entry *entry, uint64_t pairs_at,
                        uint64_t image_at, struct buffer *out)
{
    const struct image *image = image_of(entry->image);
    bool native = image->label_format == OFFKIT_FORMAT_OFFLOAD;
    bool renumber = !native || (layout->llvm && image->api.runtime != OFFKIT_RUNTIME_NONE);
    uint8_t row[ENTRY_SIZE];
    store_le(row + ENTRY_KIND, 2,
             native ? image->kind_number : offload_kind_number(image->api.kind, layout->llvm));
    store_le(row + ENTRY_RUNTIME, 2,
             renumber ? offload_runtime_number(image->api.runtime, layout->llvm)
                      : image->runtime_number);
    store_le(row + ENTRY_FLAGS, 4, image->flags);
    store_le(row + ENTRY_PAIRS, 8, pairs_at);
    store_le(row + ENTRY_PAIR_COUNT, 8, entry->pairs.count);
    store_le(row + ENTRY_IMAGE, 8, image_at);
    store_le(row + ENTRY_IMAGE_SIZE, 8, entry->stored.size);
    buffer_append(out, row, sizeof row);
}

static void write_pairs(const struct entry *entry, const struct string_table *table,
                        uint64_t strings_at, unsigned version, struct buffer *out)
{
    FOR_EACH (pair, entry->pairs) {
        uint8_t row[24];
        store_le(row + PAIR_KEY, 8,
                 strings_at + map_get(&table->offsets, span_of_string(pair->key)));
        store_le(row + PAIR_VALUE, 8, strings_at + map_get(&table->offsets, value_of(pair)));
        store_le(row + PAIR_VALUE_SIZE, 8, pair->value_size);
        buffer_append(out, row, (size_t)pair_size(version));
    }
}

static offkit_status write_container(const struct layout *layout, unsigned version,
                                     const struct entry *entries, size_t count, struct rope *out,
                                     struct stored_at *placed, offkit_error *err)
{
    CLEANUP(string_table_free) struct string_table table = {0};
    TRY(build_strings(entries, count, &table, err));
    uint64_t pairs_at = HEADER_SIZE + count * ENTRY_SIZE, strings_at = pairs_at, images_size = 0;
    for (size_t i = 0; i < count; i++) {
        strings_at += entries[i].pairs.count * pair_size(version);
        images_size += entries[i].stored.size;
    }
    uint64_t image_at = align_up(strings_at + table.bytes.size, ALIGNMENT);

    uint8_t header[HEADER_SIZE] = MAGIC;
    store_le(header + HEADER_VERSION, 4, version);
    store_le(header + HEADER_TOTAL, 8, align_up(image_at + images_size, ALIGNMENT));
    store_le(header + HEADER_ENTRIES, 8, HEADER_SIZE);
    store_le(header + HEADER_COUNT, 8, version == 1 ? ENTRY_SIZE : count);
    CLEANUP(buffer_free) struct buffer head = {0};
    buffer_append(&head, header, sizeof header);
    for (size_t i = 0; i < count; i++) {
        write_entry(layout, &entries[i], pairs_at, image_at, &head);
        pairs_at += entries[i].pairs.count * pair_size(version);
        image_at += entries[i].stored.size;
    }
    for (size_t i = 0; i < count; i++)
        write_pairs(&entries[i], &table, strings_at, version, &head);
    buffer_append(&head, table.bytes.data, table.bytes.size);
    buffer_fill(&head, 0, (size_t)(-head.size % ALIGNMENT));
    NEED(!head.failed);
    rope_copy(out, head.data, head.size);
    for (size_t i = 0; i < count; i++) {
        if (placed)
            placed[i] = (struct stored_at){out->size, entries[i].stored.size};
        rope_payload(out, entries[i].stored);
    }
    rope_align(out, ALIGNMENT);
    return OFFKIT_OK;
}

static bool add_pair(struct arena *arena, struct entry *entry, const char *key, const char *value)
{
    return !value || PUSH(arena, &entry->pairs, (offkit_pair){key, value, strlen(value)});
}

offkit_status offload_own_metadata(struct arena *arena, const offkit_image *image,
                                   const offkit_pair **metadata, size_t *count, offkit_error *err)
{
    struct entry entry = {0};
    if (!image->triple)
        return invalid(err,
                       "does not say what it is for; give it as --image=file=FILE,triple=TRIPLE");
    NEED(add_pair(arena, &entry, "arch", image->arch) &&
         add_pair(arena, &entry, "triple", image->triple));
    *metadata = entry.pairs.items;
    *count = entry.pairs.count;
    return OFFKIT_OK;
}

static offkit_status prepare_pairs(struct arena *arena, unsigned version, struct entry *entry,
                                   offkit_error *err)
{
    const offkit_pair *metadata = entry->image->metadata;
    size_t count = entry->image->metadata_count;
    if (image_of(entry->image)->label_format != OFFKIT_FORMAT_OFFLOAD)
        TRY(offload_own_metadata(arena, entry->image, &metadata, &count, err));
    for (size_t i = 0; i < count; i++) {
        const offkit_pair *pair = &metadata[i];
        if (version == 1 && strlen(pair->value) != pair->value_size)
            return invalid(
                err,
                "the value of \"%s\" holds a NUL, which only version 2 can store; use --llvm 23",
                pair->key);
        NEED(PUSH(arena, &entry->pairs, *pair));
    }
    return OFFKIT_OK;
}

offkit_status offload_write(const struct layout *layout, offkit_images images, struct rope *out,
                            struct stored_at *placed, offkit_error *err)
{
    unsigned version = layout->version ? layout->version : layout->llvm >= 23 ? 2 : 1;
    struct entry *entries = NEW(out->arena, struct entry, images.count);
    struct stored_image *stored;
    NEED(entries);
    TRY(images_store(out->arena, layout, images, &stored, err));
    for (size_t i = 0; i < images.count; i++) {
        entries[i].image = images.items[i];
        TRY_IMAGE(prepare_pairs(out->arena, version, &entries[i], err), images.items[i]);
        entries[i].stored = stored[i].payload;
        if (stored[i].codec != OFFKIT_CODEC_NONE)
            NEED(add_pair(out->arena, &entries[i], COMPRESSION_KEY, "zstd"));
    }
    if (version == 2)
        return write_container(layout, version, entries, images.count, out, placed, err);
    for (size_t i = 0; i < images.count; i++)
        TRY(write_container(layout, version, &entries[i], 1, out, placed ? &placed[i] : NULL, err));
    return OFFKIT_OK;
}
