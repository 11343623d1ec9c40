#include "prune/edits.h"

#include <stdlib.h>

struct edit {
    uint64_t offset, size;
    const struct rope *contents; /* NULL for `number` */
    uint8_t number[8];
};

static uint64_t key_of(const void *item)
{
    return *(const uint64_t *)item;
}

static int compare_keys(const void *a, const void *b)
{
    return (key_of(a) > key_of(b)) - (key_of(a) < key_of(b));
}

void sort_by_key(void *items, size_t count, size_t size)
{
    if (count)
        qsort(items, count, size, compare_keys);
}

size_t lower_bound(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (key_of((const uint8_t *)items + middle * size) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void edit_bytes(struct edits *edits, uint64_t offset, uint64_t size, const struct rope *contents)
{
    struct rope *kept = NEW(edits->arena, struct rope, 1);
    if (kept && (size || contents->size)) {
        *kept = *contents;
        (void)PUSH(edits->arena, &edits->list, (struct edit){offset, size, kept});
    }
}

void edit_number(struct edits *edits, uint64_t offset, unsigned width, uint64_t value)
{
    struct edit edit = {offset, width};
    store_uint(edit.number, width, edits->member->elf.big_endian, value);
    (void)PUSH(edits->arena, &edits->list, edit);
}

/* A pointer may be described twice, by a dynamic relocation and by one from --emit-relocs. */
static bool repeats(const struct edit *edit, const struct edit *last)
{
    return edit->offset == last->offset && edit->size == last->size && !edit->contents &&
           !last->contents && memcmp(edit->number, last->number, sizeof edit->number) == 0;
}

static offkit_status overlap(uint64_t offset, offkit_error *err)
{
    return malformed(err, "parts of the file overlap at offset %" PRIu64, offset);
}

offkit_status edits_finish(struct edits *edits, offkit_error *err)
{
    size_t kept = 0;
    NEED(!edits->arena->failed);
    SORT_BY_KEY(edits->list);
    FOR_EACH (edit, edits->list) {
        const struct edit *last = kept ? &edits->list.items[kept - 1] : NULL;
        if (last && repeats(edit, last))
            continue;
        if ((last && edit->offset - last->offset < MAX_OF(last->size, 1)) ||
            !span_holds(edits->member->bytes, edit->offset, edit->size))
            return overlap(edit->offset, err);
        edits->list.items[kept++] = *edit;
    }
    edits->list.count = kept;
    return OFFKIT_OK;
}

bool edits_touch(const struct edits *edits, uint64_t offset, uint64_t size)
{
    size_t first = LOWER_BOUND(edits->list, offset);
    return first < edits->list.count && edits->list.items[first].offset - offset < size;
}

static void copy_range(const struct member *member, uint64_t from, uint64_t to, struct rope *out)
{
    rope_payload(out, payload_part(payload_plain(member->input, member->bytes), from, to - from));
}

offkit_status edits_copy(const struct edits *edits, uint64_t offset, uint64_t size,
                         struct rope *out, offkit_error *err)
{
    uint64_t end = offset + size;
    for (size_t i = LOWER_BOUND(edits->list, offset); i < edits->list.count; i++) {
        const struct edit *edit = &edits->list.items[i];
        /* An insertion at the very end belongs to the range; a replacement there does not. */
        if (edit->offset > end || (edit->offset == end && edit->size))
            break;
        if (edit->size > end - edit->offset)
            return overlap(edit->offset, err);
        copy_range(edits->member, offset, edit->offset, out);
        if (edit->contents)
            rope_append(out, edit->contents);
        else
            rope_add(out, span_of(edit->number, (size_t)edit->size));
        offset = edit->offset + edit->size;
    }
    copy_range(edits->member, offset, end, out);
    return OFFKIT_OK;
}
