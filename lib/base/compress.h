#pragma once

#include "base/rope.h"

struct compression {
    offkit_codec codec;
    int level;       /* 0 for the codec's default */
    bool long_range; /* look far back, for a stream of several similar images */
    unsigned jobs;   /* never changes the result */
};

offkit_status compression_check_level(offkit_codec codec, int level, offkit_error *err);
/* Appends the rope's bytes to `out` as one zstd frame, LZ4 block or zlib stream. */
offkit_status compress_rope(const struct rope *rope, const struct compression *how,
                            struct buffer *out, offkit_error *err);
