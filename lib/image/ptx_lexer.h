/* Splits PTX into tokens. A token is a word (a name, a number or a .directive), a string, or one
 * character of punctuation. Blanks and both forms of C comment separate tokens. */
#pragma once

#include "base/span.h"

struct lexer {
    span text;
    span token; /* the current one; empty at the end */
    span rest;  /* what follows it */
};

/* Reads the first token, after any byte order mark. As for the driver, a NUL ends the text. */
struct lexer lexer_open(span text);
void lexer_advance(struct lexer *lexer);
/* Moves from an opening brace to its closing one. False if there is none. */
bool lexer_skip_braces(struct lexer *lexer);
bool lexer_at_name(const struct lexer *lexer);
/* Takes the current token if it is a whole number, in any of C's bases. */
bool lexer_number(struct lexer *lexer, uint64_t *number);
/* Counts from the start of the text, so it is for errors only. */
size_t lexer_line(const struct lexer *lexer);

static inline bool lexer_at(const struct lexer *lexer, const char *token)
{
    return span_equal(lexer->token, span_of(token, strlen(token)));
}

static inline bool lexer_accept(struct lexer *lexer, const char *token)
{
    bool found = lexer_at(lexer, token);
    if (found)
        lexer_advance(lexer);
    return found;
}
