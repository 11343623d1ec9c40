#include "support/text.h"

#include <string.h>

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

bool same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t utf8_decode(const uint8_t *text, size_t size, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = text[0];
    if (text[0] < 0x80)
        return 1;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > size)
        return 0;
    uint32_t value = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3fU);
    }
    *character = value;
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[length] || value > 0x10ffff || surrogate ? 0 : length;
}

bool utf8_valid(const uint8_t *text, size_t size)
{
    uint32_t character;
    for (size_t at = 0, length; at < size; at += length) {
        length = utf8_decode(text + at, size - at, &character);
        if (!length)
            return false;
    }
    return true;
}

bool is_control(uint32_t c)
{
    bool reorders_or_breaks_lines = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders_or_breaks_lines;
}

/* How many bytes are printable ASCII. Names run to megabytes, so this takes eight at a time. */
static size_t plain_length(const uint8_t *start, const uint8_t *end)
{
    const uint64_t ones = UINT64_MAX / 255;
    const uint8_t *at = start;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        if (((word - ones * ' ') | (word + ones) | word) & ones * 0x80)
            break;
    }
    while (at < end && *at >= ' ' && *at <= '~')
        at++;
    return (size_t)(at - start);
}

void append_printable(struct buffer *buffer, const char *text)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text), *run = at;
    for (at += plain_length(at, end); at < end; at += plain_length(at, end)) {
        uint32_t character;
        size_t length = utf8_decode(at, (size_t)(end - at), &character);
        if (length && !is_control(character)) {
            at += length;
            continue;
        }
        buffer_append(buffer, run, (size_t)(at - run));
        buffer_printf(buffer, "\\x%02x", *at);
        run = ++at;
    }
    buffer_append(buffer, run, (size_t)(at - run));
}
