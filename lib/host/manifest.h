/* manifest.json, which says how unpacked images go back into their containers. Each fact stands in
 * it once, in the words of its container's format, so that an edit cannot be overruled by a second
 * copy. See docs/formats/manifest.md. */
#pragma once

#include "container/container.h"

#define MANIFEST_NAME "manifest.json"
enum { MANIFEST_VERSION = 1 };

extern const char *const form_names[3];

/* What unpack has learnt of an image. */
struct unpacked {
    const char *file;
    const char *host_file; /* set for the first image of a bundle in object form */
    bool is_mislabelled;
};

/* What only looks like a damaged image is unpacked as it is and goes back so, with no identity. */
offkit_status identify_if_sound(span bytes, struct identity *identity, offkit_error *err);
void manifest_print(struct buffer *out, offkit_images images, const struct unpacked *unpacked);
