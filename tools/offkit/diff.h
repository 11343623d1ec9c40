/* How a difference is shown. */
#pragma once

#include "support/buffer.h"

#include <offkit/diff.h>

/* Unless `in_full`, long lists are cut short and images that differ in metadata only are counted.
 */
void print_difference(struct buffer *out, const offkit_difference *difference, bool in_full);
void print_difference_json(struct buffer *out, const offkit_difference *difference);
