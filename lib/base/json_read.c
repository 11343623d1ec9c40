#include "base/json_read.h"

#include <json-c/json_tokener.h>
#include <json-c/linkhash.h>

#define LARGEST_JSON (256 * MIB)

static void release_tree(void *root)
{
    json_object_put(root);
}

static void release_tokener(void *tokener)
{
    json_tokener_free(tokener);
}

static size_t line_number(span text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += load_u8(text, i) == '\n';
    return line;
}

offkit_status json_parse(struct arena *arena, span text, json_object **root, offkit_error *err)
{
    const span byte_order_mark = SPAN_LITERAL("\xef\xbb\xbf");
    if (text.size > LARGEST_JSON)
        return failure(err, OFFKIT_LIMIT, "more than 256 MiB of JSON");
    if (load_le16(text, 0) == 0xfeff || load_le16(text, 0) == 0xfffe ||
        (text.size > 1 && !load_u8(text, 1)))
        return malformed(err, "looks like UTF-16 or binary data; JSON must be saved as UTF-8");
    if (span_starts_with(text, byte_order_mark))
        text = span_from(text, byte_order_mark.size);

    json_tokener *tokener = json_tokener_new();
    NEED(tokener && arena_defer(arena, release_tokener, tokener));
    *root =
        json_tokener_parse_ex(tokener, text.size ? (const char *)text.data : "", (int)text.size);
    NEED(arena_defer(arena, release_tree, *root));
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    if (cause == json_tokener_success && end == text.size)
        return OFFKIT_OK;
    return malformed(err, "line %zu: invalid JSON: %s", line_number(text, end),
                     cause == json_tokener_success    ? "text after the end"
                     : cause == json_tokener_continue ? "it ends too soon"
                                                      : json_tokener_error_desc(cause));
}

offkit_status json_expect_keys(json_object *object, const char *const *known, offkit_error *err)
{
    if (!json_object_is_type(object, json_type_object))
        return malformed(err, "expected an object, in braces");
    for (struct lh_entry *member = lh_table_head(json_object_get_object(object)); member;
         member = lh_entry_next(member)) {
        const char *key = lh_entry_k(member), *const *name = known;
        while (*name && strcmp(*name, key) != 0)
            name++;
        if (*name)
            continue;
        CLEANUP(buffer_free) struct buffer list = {0};
        for (name = known; *name; name++)
            buffer_printf(&list, "%s%s", name == known ? "" : ", ", *name);
        return malformed(err, "unknown key \"%s\"; the keys here are %s", key,
                         buffer_string(&list));
    }
    return OFFKIT_OK;
}

static offkit_status get_typed(json_object *object, const char *key, json_type type,
                               const char *noun, json_object **value, offkit_error *err)
{
    *value = json_object_object_get(object, key);
    if (*value && !json_object_is_type(*value, type))
        return malformed(err, "\"%s\" must be %s", key, noun);
    return OFFKIT_OK;
}

offkit_status json_get_string(json_object *object, const char *key, const char **value,
                              offkit_error *err)
{
    json_object *member;
    TRY(get_typed(object, key, json_type_string, "a string", &member, err));
    if (!member)
        return OFFKIT_OK;
    *value = json_object_get_string(member);
    if (strlen(*value) != (size_t)json_object_get_string_len(member))
        return malformed(err, "\"%s\" holds a NUL", key);
    return OFFKIT_OK;
}

offkit_status json_get_number(json_object *object, const char *key, uint64_t most, uint64_t *value,
                              offkit_error *err)
{
    json_object *member;
    TRY(get_typed(object, key, json_type_int, "a whole number, without quotes", &member, err));
    if (!member)
        return OFFKIT_OK;
    *value = json_object_get_uint64(member);
    if (json_object_get_int64(member) < 0 || *value > most)
        return malformed(err, "\"%s\" must be from 0 to %" PRIu64, key, most);
    return OFFKIT_OK;
}

offkit_status json_get_bool(json_object *object, const char *key, bool *value, offkit_error *err)
{
    json_object *member;
    TRY(get_typed(object, key, json_type_boolean, "true or false", &member, err));
    if (member)
        *value = json_object_get_boolean(member);
    return OFFKIT_OK;
}

offkit_status json_get_array(json_object *object, const char *key, json_object **value,
                             offkit_error *err)
{
    json_object *member;
    TRY(get_typed(object, key, json_type_array, "a list, in square brackets", &member, err));
    if (member)
        *value = member;
    return OFFKIT_OK;
}

size_t json_length(json_object *array)
{
    return array ? json_object_array_length(array) : 0;
}
