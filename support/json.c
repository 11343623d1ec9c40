#include "support/json.h"

#include "support/text.h"

#include <string.h>

static bool is_plain(uint8_t byte)
{
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

static size_t append_character(struct buffer *out, const uint8_t *text, size_t size)
{
    uint32_t character;
    size_t length = utf8_decode(text, size, &character);
    if (!length)
        buffer_puts(out, "\\ufffd");
    else if (character == '"' || character == '\\')
        buffer_printf(out, "\\%c", (char)character);
    else if (is_control(character))
        buffer_printf(out, "\\u%04x", character);
    else
        buffer_append(out, text, length);
    return length ? length : 1;
}

static void append_quoted(struct buffer *out, const uint8_t *text, size_t size)
{
    buffer_fill(out, '"', 1);
    for (size_t at = 0; at < size;) {
        size_t run = at;
        while (at < size && is_plain(text[at]))
            at++;
        buffer_append(out, text + run, at - run);
        if (at < size)
            at += append_character(out, text + at, size - at);
    }
    buffer_fill(out, '"', 1);
}

static bool is_inline(const struct json *json)
{
    return json->inline_depth && json->depth > json->inline_depth;
}

static void new_line(struct json *json, unsigned depth)
{
    buffer_fill(json->out, '\n', 1);
    buffer_fill(json->out, ' ', 2 * (size_t)depth);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        buffer_puts(json->out, is_inline(json) ? ", " : ",");
    if (json->depth && !is_inline(json))
        new_line(json, json->depth);
    if (key) {
        append_quoted(json->out, (const uint8_t *)key, strlen(key));
        buffer_puts(json->out, ": ");
    }
    json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    buffer_append(json->out, &bracket, 1);
    json->depth++;
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
    if (json->needs_comma && !is_inline(json))
        new_line(json, json->depth - 1);
    buffer_append(json->out, &bracket, 1);
    json->needs_comma = true;
    if (--json->depth == 0)
        buffer_fill(json->out, '\n', 1);
}

void json_text(struct json *json, const char *key, const void *text, size_t size)
{
    begin_value(json, key);
    append_quoted(json->out, text, size);
}

void json_string(struct json *json, const char *key, const char *text)
{
    if (text) {
        json_text(json, key, text, strlen(text));
    } else {
        begin_value(json, key);
        buffer_puts(json->out, "null");
    }
}

void json_hex(struct json *json, const char *key, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    begin_value(json, key);
    buffer_fill(json->out, '"', 1);
    for (size_t i = 0; i < size; i++)
        buffer_append(json->out, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
    buffer_fill(json->out, '"', 1);
}

void json_number(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    buffer_decimal(json->out, value);
}

void json_optional(struct json *json, const char *key, bool is_known, uint64_t value)
{
    if (is_known)
        json_number(json, key, value);
    else
        json_string(json, key, NULL);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    buffer_fill(json->out, '-', value < 0);
    buffer_decimal(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    buffer_puts(json->out, value ? "true" : "false");
}
