/* Finding containers in a run of bytes, and adding them to a file. */
#include "host/file.h"

#include "base/parallel.h"
#include "support/text.h"

enum { MOST_IMAGES = 10 * 1000 * 1000, MOST_PROBLEMS = 10 * 1000 };
/* How far back a unit reaches, and how many damaged containers a scan steps over. */
enum { LARGEST_UNIT = 256, MOST_DAMAGED_IN_DATA = 16 };
enum { SCAN_BLOCK = 256, MOST_CHUNKS_AT_ONCE = 256 };
#define SCAN_CHUNK MIB
#define LONGEST_STRETCH (16 * MIB)
/* What one page table covers, and what Linux maps on one fault. */
#define TOUCH_CHUNK (2 * MIB)
#define MAPPED_AT_ONCE (64 * KIB)

struct place member_place(const struct offkit_file *file, const struct member *member)
{
    return place_in_file(file->input->name, member->name);
}

struct container *search_new_container(const struct search *search, span region)
{
    struct container *container = NEW(search->reading.arena, struct container, 1);
    const struct member *member = search->member;
    if (container)
        *container = (struct container){.api = {.file = search->file->input->name,
                                                .member = member->name,
                                                .section = search->section},
                                        .input = member->input,
                                        .region = region,
                                        .host = member->is_host ? member->bytes : (span){0},
                                        .section_index = search->section_index};
    return container;
}

static bool same_target(const offkit_image *a, const offkit_image *b)
{
    return a->kind == b->kind && same_text(a->arch, b->arch) && same_text(a->triple, b->triple);
}

/* Nothing marks where one program's offload binaries end and another's begin, except that a
 * target comes round again. */
static bool continues_unit(const struct offkit_file *file, const struct container *container)
{
    if (container->layout.format != OFFKIT_FORMAT_OFFLOAD || container->layout.version != 1 ||
        container->in_data)
        return false;
    const offkit_image *image = container->api.images.items[0];
    for (size_t back = 1; back <= MIN_OF(file->containers.count, (size_t)LARGEST_UNIT); back++) {
        const struct container *earlier = file->containers.items[file->containers.count - back];
        if (earlier->region.data != container->region.data ||
            earlier->layout.format != OFFKIT_FORMAT_OFFLOAD || earlier->layout.version != 1)
            return false;
        const offkit_image *other = earlier->api.images.items[0];
        if (other->runtime != image->runtime || same_target(image, other))
            return false;
        if (earlier->unit == earlier)
            return true;
    }
    return false;
}

offkit_status search_keep(struct search *search, struct container *container, offkit_error *err)
{
    struct offkit_file *file = search->file;
    if (file->images.count + container->slots.count > MOST_IMAGES)
        return failure(err, OFFKIT_LIMIT, "more than %d images", MOST_IMAGES);
    if (continues_unit(file, container))
        container->unit = file->containers.items[file->containers.count - 1]->unit;
    container->api.index = file->containers.count;
    NEED(PUSH(&file->arena, &file->containers, container));
    FOR_EACH (slot, container->slots) {
        (*slot)->api.index = file->images.count;
        NEED((*slot)->is_placeholder || PUSH(&file->arena, &file->images, &(*slot)->api));
    }
    return OFFKIT_OK;
}

offkit_status search_note(struct search *search, offkit_error *err)
{
    struct offkit_file *file = search->file;
    if (err->status == OFFKIT_NO_MEMORY)
        return err->status;
    if (file->problems.count == MOST_PROBLEMS)
        return failure(err, OFFKIT_LIMIT, "%s: damaged in more than %d places", file->input->name,
                       MOST_PROBLEMS);
    if (search->section)
        error_prefix(err, "section %s", search->section);
    error_prefix(err, "%s", member_place(file, search->member).text);
    NEED(PUSH(&file->arena, &file->problems, *err));
    return OFFKIT_OK;
}

/* Reads the container at `offset` in the region, and gives its size. */
static offkit_status read_at(struct search *search, span region, size_t offset, bool in_data,
                             size_t *size, offkit_error *err)
{
    span bytes = span_from(region, offset);
    uint64_t file_offset = span_offset(search->member->input->bytes, bytes);
    const struct container_format *format = container_format_of(bytes);
    if (!format)
        return malformed(err, "offset %" PRIu64 ": these bytes begin no container", file_offset);
    struct container *container = search_new_container(search, region);
    NEED(container);
    container->in_data = in_data;
    TRY_AT(container_read(&search->reading, format, bytes, container, err), "offset %" PRIu64,
           file_offset);
    *size = container->bytes.size;
    return search_keep(search, container, err);
}

/* A search for the next aligned offset at which a plausible container begins. */
struct scan {
    span data;
    size_t start;
    size_t *found; /* the first in each chunk, or the data's size */
};

/* No branches, so that the compiler vectorises it: this loop sees every byte of every library. */
static bool block_has_magic(span block, const uint32_t magic[4])
{
    uint32_t words[SCAN_BLOCK / sizeof(uint32_t)] = {0}, any = 0;
    if (block.size < SCAN_BLOCK)
        return true;
    memcpy(words, block.data, SCAN_BLOCK);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        any |= -(uint32_t)(words[i] == magic[0]) | -(uint32_t)(words[i] == magic[1]) |
               -(uint32_t)(words[i] == magic[2]) | -(uint32_t)(words[i] == magic[3]);
    return any;
}

static bool is_candidate(span bytes)
{
    for (size_t i = 0; i < COUNT_OF(binary_formats); i++)
        if (load_u8(bytes, 0) == binary_formats[i]->magic.data[0] &&
            span_starts_with(bytes, binary_formats[i]->magic) &&
            binary_formats[i]->is_plausible(bytes))
            return true;
    return false;
}

static size_t first_candidate(span data, size_t start, size_t end)
{
    uint32_t magic[COUNT_OF(binary_formats)];
    for (size_t i = 0; i < COUNT_OF(magic); i++)
        memcpy(&magic[i], binary_formats[i]->magic.data, sizeof magic[i]);
    for (size_t block = start; block < end; block += SCAN_BLOCK) {
        if (!block_has_magic(span_first(span_from(data, block), SCAN_BLOCK), magic))
            continue;
        for (size_t at = block; at < block + SCAN_BLOCK; at += SCAN_STEP)
            if (is_candidate(span_from(data, at)))
                return at;
    }
    return data.size;
}

static offkit_status scan_chunk(void *context, size_t chunk, unsigned worker, offkit_error *err)
{
    (void)worker, (void)err;
    const struct scan *scan = context;
    size_t start = (size_t)(scan->start + chunk * SCAN_CHUNK);
    scan->found[chunk] =
        first_candidate(scan->data, start, (size_t)MIN_OF(start + SCAN_CHUNK, scan->data.size));
    return OFFKIT_OK;
}

/* The data's size if there is none. Containers often adjoin, and their insides need no scan, so
 * this looks ahead only about as far as it has already come. */
static size_t next_candidate(span data, size_t from, unsigned jobs)
{
    size_t found[MOST_CHUNKS_AT_ONCE];
    struct scan scan = {data, (size_t)align_up(from, SCAN_STEP), found};
    size_t padding = span_leading_zeros(span_first(span_from(data, scan.start), SCAN_BLOCK));
    if (padding % SCAN_STEP == 0 && is_candidate(span_from(data, scan.start + padding)))
        return scan.start + padding;
    for (size_t most = 1; scan.start < data.size; most = MIN_OF(2 * most, COUNT_OF(found))) {
        size_t chunks = (size_t)MIN_OF(most, (data.size - scan.start - 1) / SCAN_CHUNK + 1);
        (void)parallel_for(jobs, chunks, scan_chunk, &scan, NULL);
        for (size_t i = 0; i < chunks; i++)
            if (found[i] < data.size)
                return found[i];
        scan.start += (size_t)(chunks * SCAN_CHUNK);
    }
    return data.size;
}

/* A walk from each container to the next, which only one thread can make. */
struct walk {
    struct search *search;
    span data;
    bool in_data;
    size_t offset, stop; /* of the next candidate, and of the end of this stretch */
    size_t found, damaged;
    span ahead; /* what other threads map meanwhile */
};

static offkit_status walk_stretch(struct walk *walk, offkit_error *err)
{
    for (; walk->offset < walk->stop; walk->found++) {
        size_t size = 1;
        offkit_status status =
            read_at(walk->search, walk->data, walk->offset, walk->in_data, &size, err);
        if (status && ++walk->damaged == MOST_DAMAGED_IN_DATA)
            TRY_AT(status, "giving up after %d damaged containers", MOST_DAMAGED_IN_DATA);
        if (status)
            TRY(search_note(walk->search, err));
        walk->offset =
            next_candidate(walk->data, walk->offset + size, walk->search->file->options.jobs);
    }
    return OFFKIT_OK;
}

static offkit_status walk_or_map(void *context, size_t task, unsigned worker, offkit_error *err)
{
    (void)worker;
    struct walk *walk = context;
    if (!task)
        return walk_stretch(walk, err);
    span part = span_first(span_from(walk->ahead, (task - 1) * TOUCH_CHUNK), TOUCH_CHUNK);
    for (size_t offset = 0; offset < part.size; offset += MAPPED_AT_ONCE)
        (void)*(const volatile uint8_t *)&part.data[offset];
    return OFFKIT_OK;
}

/* Where containers are so small that the walk would map every page, as in cuFFT, mapping takes as
 * long as walking. Other threads then map the next stretch. */
static offkit_status read_candidates(struct search *search, span data, size_t offset, bool in_data,
                                     offkit_error *err)
{
    unsigned jobs = search->file->options.jobs;
    struct walk walk = {search, data, in_data, next_candidate(data, offset, jobs)};
    while (walk.offset < data.size) {
        bool is_dense = walk.found && walk.offset / walk.found < MAPPED_AT_ONCE;
        size_t length = (size_t)MIN_OF(walk.offset + TOUCH_CHUNK, LONGEST_STRETCH);
        walk.stop = walk.offset + MIN_OF(length, data.size - walk.offset);
        walk.ahead = span_first(span_from(data, walk.stop), is_dense ? length : 0);
        TRY(parallel_for(jobs, 1 + walk.ahead.size / TOUCH_CHUNK, walk_or_map, &walk, err));
    }
    return OFFKIT_OK;
}

offkit_status search_data(struct search *search, span data, offkit_error *err)
{
    return read_candidates(search, data, 0, true, err);
}

offkit_status search_region(struct search *search, span region, offkit_error *err)
{
    for (size_t offset = span_leading_zeros(region), size; offset < region.size;
         offset += size + span_leading_zeros(span_from(region, offset + size))) {
        if (read_at(search, region, offset, false, &size, err) == OFFKIT_OK)
            continue;
        /* A damaged container's size cannot be trusted, so those after it must be looked for. */
        TRY(search_note(search, err));
        return read_candidates(search, region, offset + 1, false, err);
    }
    return OFFKIT_OK;
}
