#include "host/archive.h"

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

static span without_trailing(span text, char byte)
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
