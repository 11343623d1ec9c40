/* A streaming JSON writer: listings are too large to build as a tree first.
 * `key` names the member inside an object, and is NULL inside an array or at the top. */
#pragma once

#include "support/buffer.h"

struct json {
    struct buffer *out;
    unsigned depth;
    unsigned inline_depth; /* values nested deeper than this share a line; 0 for no limit */
    bool needs_comma;
};

void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void json_string(struct json *json, const char *key, const char *text);
void json_text(struct json *json, const char *key, const void *text, size_t size);
void json_hex(struct json *json, const char *key, const uint8_t *bytes, size_t size);
void json_number(struct json *json, const char *key, uint64_t value);
/* Null unless `is_known`. */
void json_optional(struct json *json, const char *key, bool is_known, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
void json_bool(struct json *json, const char *key, bool value);
