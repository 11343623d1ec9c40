#include "container/bundle.h"

#include "support/text.h"

#define START " " BUNDLE_MAGIC "__START__ "
#define END " " BUNDLE_MAGIC "__END__ "

static const char *const comments[] = {"//", "#", ";"};

static span skip_blanks(span text)
{
    while (text.size && load_u8(text, 0) && strchr(" \t\r\n", load_u8(text, 0)))
        text = span_from(text, 1);
    return text;
}

static span skip_preamble(span text)
{
    return skip_blanks(span_skip_byte_order_mark(text));
}

/* The comment sign of the START line that begins `text`, or NULL. */
static const char *start_comment(span text)
{
    for (size_t i = 0; i < COUNT_OF(comments); i++)
        if (span_starts_with(text, span_of_string(comments[i])) &&
            span_starts_with(span_from(text, strlen(comments[i])), SPAN_LITERAL(START)))
            return comments[i];
    return NULL;
}

/* Returns the line that begins `*text`, without its ending, and moves past it. */
static span take_line(span *text, bool *had_return)
{
    span line = span_first(*text, span_find(*text, SPAN_LITERAL("\n")));
    *text = span_from(*text, line.size + 1);
    *had_return = line.size && load_u8(line, line.size - 1) == '\r';
    return span_first(line, line.size - *had_return);
}

/* Reads the entry that begins `*rest`, and moves past it. */
static offkit_status read_entry(struct reading *reading, struct payload whole, span text,
                                span *rest, struct container *container, offkit_error *err)
{
    const char *comment = start_comment(*rest);
    if (!comment)
        return malformed(err, "text at offset %" PRIu64 " lies outside any bundle entry",
                         span_offset(text, *rest));
    container->layout.text_comment = comment;
    bool uses_returns, ignored;
    span id = span_from(take_line(rest, &uses_returns), strlen(comment) + strlen(START));
    const char *marker =
        arena_printf(reading->arena, "%s\n%s" END, uses_returns ? "\r" : "", comment);
    NEED(marker);
    span content = span_first(*rest, span_find(*rest, span_of_string(marker)));
    *rest = span_from(*rest, content.size + strlen(marker));
    if (!span_equal(take_line(rest, &ignored), id))
        return malformed(err, "truncated: bundle entry %.*s has no END line",
                         (int)MIN_OF(id.size, 200), (const char *)id.data);
    struct image *image = container_add(
        reading->arena, container, payload_part(whole, span_offset(text, content), content.size));
    NEED(image);
    return bundle_label(reading->arena, container, image, id, err);
}

offkit_status text_bundle_read(struct reading *reading, struct payload whole, span text,
                               struct container *container, offkit_error *err)
{
    container->layout.form = FORM_TEXT;
    for (span rest = skip_preamble(text); rest.size; rest = skip_blanks(rest)) {
        TRY(bundle_check_cost(whole, container->slots.count + 1, 0, err));
        TRY(read_entry(reading, whole, text, &rest, container, err));
    }
    return bundle_detect_kinds(reading, container, err);
}

static offkit_status read_bundle(struct reading *reading, span bytes, struct container *container,
                                 offkit_error *err)
{
    container->bytes = bytes;
    return text_bundle_read(reading, payload_plain(container->input, bytes), bytes, container, err);
}

static bool is_plausible(span bytes)
{
    return start_comment(skip_preamble(span_first(bytes, 4 * KIB))) != NULL;
}

const struct container_format text_bundle_format = {
    OFFKIT_FORMAT_BUNDLE, {0}, is_plausible, read_bundle};

offkit_status text_bundle_write(const struct layout *layout, offkit_images slots, struct rope *out,
                                offkit_error *err)
{
    const char *comment = layout->text_comment;
    const char *probe = arena_printf(out->arena, "%s" START, comment ? comment : "");
    NEED(probe);
    if (!start_comment(span_of_string(probe)))
        return invalid(err, "a text bundle's comment sign is '//', '#' or ';'");
    FOR_EACH (slot, slots) {
        const char *id;
        span content = {0};
        TRY(bundle_id(out->arena, *slot, &id, err));
        if (!image_of(*slot)->is_placeholder)
            TRY(image_load(out->arena, *slot, &content, err));
        const char *end = arena_printf(out->arena, "\n%s" END, comment);
        NEED(end);
        if (span_find(content, span_of_string(end)) < content.size || strpbrk(id, "\r\n"))
            return invalid(
                err,
                "bundle entry %s holds an END line or a line break in its ID, which would cut it short; use the binary form",
                id);
        rope_add(out, span_of_string(arena_printf(out->arena, "\n%s%s\n", probe, id)));
        rope_payload(out, loaded_payload(*slot, content));
        rope_add(out, span_of_string(arena_printf(out->arena, "%s%s\n", end, id)));
    }
    return OFFKIT_OK;
}
