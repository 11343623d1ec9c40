/* How images, symbols and entries are shown, as tables and as JSON. */
#pragma once

#include "support/json.h"

#include <offkit/entries.h>
#include <offkit/symbols.h>

/* "3 images", "1 image". */
void append_count(struct buffer *out, uint64_t count, const char *noun);

void print_images(struct buffer *out, offkit_images images);
/* The members of an image's object, which the caller opens and closes. */
void print_image_json(struct json *json, const offkit_image *image);

/* Like offkit_demangle(), for names that come up again and again. Released with free(). */
char *demangle_cached(const char *name);

/* `glob` chooses among the kernels, and may be NULL. */
void print_symbols(struct buffer *out, const offkit_symbols *symbols, const char *glob);
void print_symbols_json(struct json *json, const offkit_symbols *symbols, const char *glob);
/* Null for OFFKIT_UNKNOWN. */
void print_figure_json(struct json *json, const char *key, int64_t figure);

void print_entries(struct buffer *out, const offkit_entries *entries);
void print_entries_json(struct json *json, const offkit_entries *entries);
