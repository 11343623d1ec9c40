#include "host/archive.h"

#include <stdio.h>
#include <stdlib.h>

#define MAGIC SPAN_LITERAL("!<arch>\n")
#define THIN_MAGIC SPAN_LITERAL("!<thin>\n")
#define BSD_LONG_NAME SPAN_LITERAL("#1/")

enum { NAME_SIZE = 16, SIZE_AT = 48, SIZE_SIZE = 10, TRAILER_AT = 58, HEADER_SIZE = 60 };
enum { LONGEST_NAME = 4096 };

bool archive_is(span bytes)
{
    return span_starts_with(bytes, MAGIC) || span_starts_with(bytes, THIN_MAGIC);
}

struct archive archive_open(span bytes)
{
    return (struct archive){bytes, span_from(bytes, MAGIC.size),
                            .is_thin = span_starts_with(bytes, THIN_MAGIC)};
}

bool archive_has_more(const struct archive *archive)
{
    return archive->rest.size && !span_equal(archive->rest, SPAN_LITERAL("\n"));
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Takes the decimal number that begins a field, which is too short to overflow. */
static uint64_t take_number(span *field)
{
    uint64_t value = 0;
    for (; is_digit(load_u8(*field, 0)); *field = span_from(*field, 1))
        value = value * 10 + (uint64_t)(load_u8(*field, 0) - '0');
    return value;
}

static span without_trailing(span text, uint8_t byte)
{
    while (text.size && load_u8(text, text.size - 1) == byte)
        text.size--;
    return text;
}

static offkit_status read_name(const struct archive *archive, span field,
                               struct archive_member *member, offkit_error *err)
{
    if (span_starts_with(field, BSD_LONG_NAME)) {
        field = span_from(field, BSD_LONG_NAME.size);
        uint64_t length = take_number(&field);
        if (length > LONGEST_NAME || !span_slice(member->bytes, 0, length, &member->name))
            return malformed(err, "a member's name is longer than the member");
        member->name = span_trim_zeros(member->name);
        member->bytes = span_from(member->bytes, length);
    } else if (load_u8(field, 0) == '/') {
        field = span_from(field, 1);
        span names = span_first(span_from(archive->long_names, take_number(&field)), LONGEST_NAME);
        size_t length =
            MIN_OF(span_find(names, SPAN_LITERAL("\n")), span_find(names, span_of("", 1)));
        if (length == names.size)
            return malformed(err, "a member's name is not in the archive's table of names");
        member->name = without_trailing(span_first(names, length), '/');
        field = span_from(field, 1);
        member->origin = take_number(&field);
    } else {
        member->name = without_trailing(field, '/');
    }
    member->is_index = span_starts_with(member->name, SPAN_LITERAL("__.SYMDEF"));
    return OFFKIT_OK;
}

static offkit_status read_member(struct archive *archive, struct archive_member *member,
                                 offkit_error *err)
{
    if (!span_slice(archive->rest, 0, HEADER_SIZE, &member->header))
        return malformed(err, "truncated: a member's header is incomplete");
    span name = without_trailing(span_first(member->header, NAME_SIZE), ' ');
    span digits = without_trailing(span_first(span_from(member->header, SIZE_AT), SIZE_SIZE), ' ');
    uint64_t size = take_number(&digits);
    if (digits.size || !span_equal(span_from(member->header, TRAILER_AT), SPAN_LITERAL("`\n")))
        return malformed(err, "a member's header is corrupt");
    member->name = name;
    member->is_index = load_u8(name, 0) == '/' && !is_digit(load_u8(name, 1));
    if (archive->is_thin && !member->is_index)
        size = 0;
    if (!span_slice(archive->rest, HEADER_SIZE, size, &member->bytes))
        return malformed(err, "truncated: a member declares %" PRIu64 " bytes, but %zu remain",
                         size, archive->rest.size - HEADER_SIZE);
    if (span_equal(name, SPAN_LITERAL("//")))
        archive->long_names = member->bytes;
    archive->rest = span_from(archive->rest, HEADER_SIZE + align_up(size, 2));
    return member->is_index ? OFFKIT_OK : read_name(archive, name, member, err);
}

offkit_status archive_next(struct archive *archive, struct archive_member *member,
                           offkit_error *err)
{
    uint64_t offset = span_offset(archive->bytes, archive->rest);
    *member = (struct archive_member){0};
    TRY_AT(read_member(archive, member, err), "offset %" PRIu64, offset);
    return OFFKIT_OK;
}

offkit_status archive_load_thin(struct arena *arena, const struct archive_member *member,
                                const char **name, const struct input **input, span *bytes,
                                offkit_error *err)
{
    if (!(*input)->on_disk)
        return invalid(err, "a thin archive's members are found beside it; open it by its path");
    TRY(input_open_beside(arena, *input, *name, input, err));
    *bytes = (*input)->bytes;
    if (!member->origin)
        return OFFKIT_OK;

    /* The table of long names is among the indices at the start. */
    struct archive inner = archive_open(*bytes);
    struct archive_member found = {.is_index = true};
    if (!span_starts_with(*bytes, MAGIC))
        return malformed(err, "is no longer an archive");
    for (int i = 0; i < 4 && found.is_index; i++)
        TRY(archive_next(&inner, &found, err));
    inner.rest = span_from(*bytes, member->origin);
    TRY(archive_next(&inner, &found, err));
    *bytes = found.bytes;
    NEED(*name = arena_printf(arena, "%s(%.*s)", *name, (int)found.name.size,
                              (const char *)found.name.data));
    return OFFKIT_OK;
}

/* Where a member's header was, and where it is now. */
struct move {
    uint64_t from, to;
};

struct symbol_index {
    span name;
    uint8_t *copy; /* which the output refers to */
    size_t size;
};

struct rewriting {
    VEC(struct move) moves;
    VEC(struct symbol_index) indices;
};

static int compare_moves(const void *a, const void *b)
{
    const struct move *first = a, *second = b;
    return (first->from > second->from) - (first->from < second->from);
}

/* GNU's index is a count and that many offsets, big-endian. BSD's is a size in bytes and pairs of
 * a name and an offset, in the byte order of its machine. Each has a 64-bit form. */
static offkit_status update_index(const struct rewriting *rewriting,
                                  const struct symbol_index *index, offkit_error *err)
{
    span bytes = span_of(index->copy, index->size), table;
    bool is_gnu = load_u8(index->name, 0) == '/';
    unsigned width = span_find(index->name, SPAN_LITERAL("64")) < index->name.size ? 8 : 4;
    bool big_endian = is_gnu || load_uint(bytes, 0, width, false) > bytes.size;
    unsigned row_size = is_gnu ? width : 2 * width;
    uint64_t count = load_uint(bytes, 0, width, big_endian) / (is_gnu ? 1 : row_size);
    if (!span_table(bytes, count ? width : 0, count, row_size, &table))
        return malformed(err, "the archive's symbol index is truncated; run ranlib");
    for (size_t at = row_size - width; at < table.size; at += row_size) {
        struct move old = {load_uint(table, at, width, big_endian)};
        const struct move *move = bsearch(&old, rewriting->moves.items, rewriting->moves.count,
                                          sizeof old, compare_moves);
        if (!move)
            return malformed(err, "the archive's symbol index points at no member; run ranlib");
        if (width == 4 && move->to > UINT32_MAX)
            return failure(err, OFFKIT_LIMIT, "the archive would outgrow its 32-bit symbol index");
        store_uint(index->copy + width + at, width, big_endian, move->to);
    }
    return OFFKIT_OK;
}

static offkit_status append_member(const struct archive_member *member, const struct rope *contents,
                                   struct rope *out, offkit_error *err)
{
    /* A BSD name lies between the header and the bytes, and counts in the size. */
    span name = span_of(member->header.data + HEADER_SIZE,
                        (size_t)span_offset(member->header, member->bytes) - HEADER_SIZE);
    char size[24];
    if (snprintf(size, sizeof size, "%-10" PRIu64, name.size + contents->size) > SIZE_SIZE)
        return failure(err, OFFKIT_LIMIT, "a member would be too large for an archive");
    rope_add(out, span_first(member->header, SIZE_AT));
    rope_copy(out, size, SIZE_SIZE);
    rope_add(out, span_from(member->header, TRAILER_AT));
    rope_add(out, name);
    rope_append(out, contents);
    rope_add(out, span_of("\n", out->size % 2));
    return OFFKIT_OK;
}

static offkit_status copy_index(struct rewriting *rewriting, const struct archive_member *member,
                                struct rope *contents, offkit_error *err)
{
    struct symbol_index index = {
        member->name, (uint8_t *)arena_string(contents->arena, member->bytes), member->bytes.size};
    NEED(index.copy);
    rope_add(contents, span_of(index.copy, index.size));
    NEED(span_equal(index.name, SPAN_LITERAL("//")) ||
         PUSH(contents->arena, &rewriting->indices, index));
    return OFFKIT_OK;
}

offkit_status archive_rewrite(span bytes, archive_rewriter *rewrite, void *context,
                              struct rope *out, offkit_error *err)
{
    struct archive archive = archive_open(bytes);
    struct rewriting rewriting = {0};
    rope_add(out, MAGIC);
    while (archive_has_more(&archive)) {
        struct archive_member member;
        struct rope contents = {.arena = out->arena};
        TRY(archive_next(&archive, &member, err));
        NEED(PUSH(out->arena, &rewriting.moves,
                  (struct move){span_offset(bytes, member.header), out->size}));
        TRY(member.is_index ? copy_index(&rewriting, &member, &contents, err)
                            : rewrite(context, member.bytes, &contents, err));
        TRY(append_member(&member, &contents, out, err));
    }
    FOR_EACH (index, rewriting.indices)
        TRY(update_index(&rewriting, index, err));
    return OFFKIT_OK;
}
