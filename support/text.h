/* Names come from untrusted files. These functions keep them text. */
#pragma once

#include "support/buffer.h"

/* Inline, so that the length of a literal is a constant. */
static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix);
/* Like strcmp() == 0, with NULL equal to "". */
bool same_text(const char *a, const char *b);
/* The part of a path after its last slash. */
const char *path_base(const char *path);

/* The length of the UTF-8 character that begins `text`, or 0 if it is not valid. */
size_t utf8_decode(const uint8_t *text, size_t size, uint32_t *character);
bool utf8_valid(const uint8_t *text, size_t size);
/* Whether a terminal or an editor would act on the character rather than show it. */
bool is_control(uint32_t character);

/* Appends `text`, with control characters and invalid UTF-8 spelled \xNN. */
void append_printable(struct buffer *buffer, const char *text);
