#include "base/json_read.h"

#include <json-c/json_tokener.h>
#include <json-c/linkhash.h>
#include <stdlib.h>

#define LARGEST_JSON (256 * MIB)
#define LARGEST_TREE (2 * GIB)
/* No object of ours has more keys, or lies deeper. */
enum { MOST_KEYS = 16, DEEPEST = 8 };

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

/* The length of the string or comment that begins `text`, or else 1. */
static size_t token_size(span text)
{
    uint8_t first = load_u8(text, 0);
    if (first == '/') {
        span end = load_u8(text, 1) == '*' ? SPAN_LITERAL("*/") : SPAN_LITERAL("\n");
        return 2 + span_find(span_from(text, 2), end) + end.size;
    }
    if (first != '"' && first != '\'')
        return 1;
    size_t size = 1;
    while (size < text.size && load_u8(text, size) != first)
        size += load_u8(text, size) == '\\' ? 2 : 1;
    return size + 1;
}

struct keys {
    span items[MOST_KEYS];
    size_t count;
};

static bool add_if_new(struct keys *keys, span key)
{
    FOR_EACH (earlier, *keys) {
        if (span_equal(*earlier, key))
            return false;
    }
    if (keys->count < MOST_KEYS)
        keys->items[keys->count++] = key;
    return true;
}

/* json-c lets a repeated key overrule the first, takes a kilobyte for each `{}`, and before 0.17
 * crashes when memory runs out. So this looks for such keys, and bounds the tree's size. */
static offkit_status survey(span text, uint64_t *tree_size, offkit_error *err)
{
    static const uint16_t costs[256] = {['{'] = 1024, ['['] = 512, [':'] = 96, [','] = 96};
    struct keys keys[DEEPEST] = {0};
    size_t depth = 0;
    span string = {0};
    *tree_size = 64 * KIB + 3 * (uint64_t)text.size;
    for (span rest = text, token; rest.size; rest = span_from(rest, token.size)) {
        uint8_t first = load_u8(rest, 0);
        token = span_first(rest, token_size(rest));
        *tree_size += costs[first];
        if (first == '"' || first == '\'')
            string = span_first(span_from(token, 1), token.size - 2);
        else if (first == '{' && ++depth < DEEPEST)
            keys[depth].count = 0;
        else if (first == '}' && depth)
            depth--;
        else if (first == ':' && string.size && depth < DEEPEST &&
                 !add_if_new(&keys[depth], string))
            return malformed(err, "line %zu: \"%.*s\" is given twice",
                             line_number(text, (size_t)span_offset(text, rest)),
                             (int)MIN_OF(string.size, 100), (const char *)string.data);
        if (costs[first])
            string = (span){0};
    }
    return *tree_size <= LARGEST_TREE
               ? OFFKIT_OK
               : failure(err, OFFKIT_LIMIT, "the JSON would take over 2 GiB of memory");
}

static bool has_room(uint64_t size)
{
    void *volatile trial = malloc((size_t)size);
    bool has = trial != NULL;
    free(trial);
    return has;
}

offkit_status json_parse(struct arena *arena, span text, json_object **root, offkit_error *err)
{
    if (text.size > LARGEST_JSON)
        return failure(err, OFFKIT_LIMIT, "more than 256 MiB of JSON");
    if (load_le16(text, 0) == 0xfeff || load_le16(text, 0) == 0xfffe ||
        (text.size > 1 && !load_u8(text, 1)))
        return malformed(err, "looks like UTF-16 or binary data; JSON must be saved as UTF-8");
    text = span_skip_byte_order_mark(text);

    uint64_t tree_size;
    TRY(survey(text, &tree_size, err));
    NEED(has_room(tree_size));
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
