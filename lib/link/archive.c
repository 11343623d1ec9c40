/* One target's device code as a GNU archive; see host/archive.h. It begins with the index that
 * linkers search: a count, the offset of the member that defines each symbol, and their names. */
#include "link/link.h"

enum { HEADER_SIZE = 60, WORD = 4 };

static void add_member(struct rope *out, const char *name, span bytes)
{
    struct buffer header = {0};
    buffer_printf(&header, "%-16s%-12d%-6d%-6d%-8s%-10zu`\n", name, 0, 0, 0, "644", bytes.size);
    rope_adopt(out, &header);
    rope_add(out, bytes);
    rope_add(out, span_of("\n", bytes.size % 2));
}

static void append_word(struct buffer *out, uint64_t value)
{
    uint8_t word[WORD];
    store_uint(word, WORD, true, value);
    buffer_append(out, word, WORD);
}

/* `offset` is where the members would begin if the index were empty. */
static offkit_status make_index(struct job *job, uint64_t offset, span *index, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer words = {0};
    CLEANUP(buffer_free) struct buffer names = {0};
    uint64_t count = 0;
    FOR_EACH (unit, job->resolver.taken) {
        FOR_EACH (symbol, (*unit)->symbols) {
            if (!is_definition(symbol))
                continue;
            buffer_append(&names, symbol->name.data, symbol->name.size);
            buffer_fill(&names, 0, 1);
            count++;
        }
    }
    append_word(&words, count);
    offset += align_up(WORD * (count + 1) + names.size, 2);
    FOR_EACH (unit, job->resolver.taken) {
        FOR_EACH (symbol, (*unit)->symbols) {
            if (is_definition(symbol))
                append_word(&words, offset);
        }
        offset += HEADER_SIZE + align_up(candidate_of(*unit)->bytes.size, 2);
    }
    if (offset > UINT32_MAX)
        return failure(err, OFFKIT_LIMIT, "the archive would be larger than 4 GiB");
    buffer_append(&words, names.data, names.size);
    NEED(!names.failed && arena_adopt(&job->arena, &words, index));
    return OFFKIT_OK;
}

offkit_status write_device_archive(struct job *job, struct rope *out, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer table = {0};
    struct rope members = {.arena = out->arena};
    span names, index;
    FOR_EACH (unit, job->resolver.taken) {
        const struct candidate *taken = candidate_of(*unit);
        const char *reference = arena_printf(&job->arena, "/%zu", table.size);
        NEED(reference);
        add_member(&members, reference, taken->bytes);
        buffer_printf(&table, "%.*s/\n", (int)strcspn(taken->part->name, "\n"), taken->part->name);
    }
    NEED(arena_adopt(&job->arena, &table, &names));
    rope_add(out, SPAN_LITERAL("!<arch>\n"));
    TRY(make_index(job, out->size + 2ULL * HEADER_SIZE + align_up(names.size, 2), &index, err));
    add_member(out, "/", index);
    add_member(out, "//", names);
    rope_append(out, &members);
    return OFFKIT_OK;
}
