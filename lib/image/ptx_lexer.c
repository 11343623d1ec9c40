#include "image/ptx_lexer.h"

static bool is_blank(uint8_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_word(uint8_t c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
           c == '$' || c == '%';
}

static span after(span text, span terminator)
{
    return span_from(text, span_find(text, terminator) + terminator.size);
}

static span skip_blanks_and_comments(span text)
{
    for (;;) {
        if (is_blank(load_u8(text, 0)))
            text = span_from(text, 1);
        else if (span_starts_with(text, SPAN_LITERAL("//")))
            text = after(text, SPAN_LITERAL("\n"));
        else if (span_starts_with(text, SPAN_LITERAL("/*")))
            text = after(span_from(text, 2), SPAN_LITERAL("*/"));
        else
            return text;
    }
}

static size_t token_length(span text)
{
    uint8_t first = load_u8(text, 0);
    size_t length = 1;
    if (first == '"') {
        for (uint8_t c; (c = load_u8(text, length)) && c != '"' && c != '\n';)
            length += c == '\\' ? 2 : 1;
        return length + 1;
    }
    bool number = first >= '0' && first <= '9';
    while ((first == '.' || is_word(first)) &&
           (is_word(load_u8(text, length)) || (number && load_u8(text, length) == '.')))
        length++;
    return length;
}

void lexer_advance(struct lexer *lexer)
{
    span text = skip_blanks_and_comments(lexer->rest);
    lexer->token = span_first(text, load_u8(text, 0) ? token_length(text) : 0);
    lexer->rest = span_from(text, lexer->token.size);
}

struct lexer lexer_open(span text)
{
    struct lexer lexer = {text, .rest = span_skip_byte_order_mark(text)};
    lexer_advance(&lexer);
    return lexer;
}

/* Function bodies are nearly all of the text, so this looks only at characters that matter. */
bool lexer_skip_braces(struct lexer *lexer)
{
    static const bool matters[256] = {
        ['{'] = true, ['}'] = true, ['"'] = true, ['/'] = true, [0] = true};
    for (size_t depth = 1; depth;) {
        size_t plain = 0;
        while (plain < lexer->rest.size && !matters[lexer->rest.data[plain]])
            plain++;
        lexer->rest = span_from(lexer->rest, plain);
        lexer_advance(lexer);
        if (!lexer->token.size)
            return false;
        depth += lexer_at(lexer, "{");
        depth -= lexer_at(lexer, "}");
    }
    return true;
}

bool lexer_at_name(const struct lexer *lexer)
{
    return is_word(load_u8(lexer->token, 0));
}

bool lexer_number(struct lexer *lexer, uint64_t *number)
{
    span digits = lexer->token;
    if (load_u8(digits, digits.size - 1) == 'U')
        digits.size--;
    unsigned base = load_u8(digits, 0) == '0' ? 8 : 10, marker = load_u8(digits, 1) | 0x20U;
    if (base == 8 && (marker == 'x' || marker == 'b')) {
        base = marker == 'x' ? 16 : 2;
        digits = span_from(digits, 2);
    }
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned c = load_u8(digits, i), digit = c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10;
        if (!is_word((uint8_t)c) || digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    if (!digits.size)
        return false;
    *number = value;
    lexer_advance(lexer);
    return true;
}

size_t lexer_line(const struct lexer *lexer)
{
    size_t line = 1, end = lexer->text.size - lexer->rest.size;
    for (size_t i = 0; i < end; i++)
        line += load_u8(lexer->text, i) == '\n';
    return line;
}
