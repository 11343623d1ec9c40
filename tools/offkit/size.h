/* How sizes are shown. */
#pragma once

#include "support/buffer.h"

#include <offkit/size.h>
#include <offkit/symbols.h>

/* Each list is cut after `most` named rows; one more row then holds the others. */
void print_sizes(struct buffer *out, const offkit_sizes *sizes, const offkit_size_options *options,
                 size_t most);
void print_sizes_json(struct buffer *out, const offkit_sizes *sizes,
                      const offkit_size_options *options, size_t most);

/* The row that stands for the named rows from `most` on. `*end` is the first row after them. */
offkit_size_row gather_rows(const offkit_size_row *parent, size_t most, size_t *end);
