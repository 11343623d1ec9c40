/* Bytes that may be stored compressed, alone or as part of a longer stream. */
#pragma once

#include "base/input.h"

/* The most that is decompressed into memory at once. */
#define LARGEST_UNPACKED (4 * GIB)

struct payload {
    const struct input *input; /* where `stored` lies; may be NULL */
    span stored;
    offkit_codec codec;
    uint64_t stream_size;  /* of all that `stored` unpacks to, as the container declares it */
    uint64_t offset, size; /* the part of that which is meant */
};

static inline struct payload payload_plain(const struct input *input, span bytes)
{
    return (struct payload){input, bytes, OFFKIT_CODEC_NONE, bytes.size, 0, bytes.size};
}

static inline struct payload payload_packed(const struct input *input, span stored,
                                            offkit_codec codec, uint64_t size)
{
    return (struct payload){input, stored, codec, size, 0, size};
}

/* At most `size` bytes from `offset` within the payload. */
static inline struct payload payload_part(struct payload whole, uint64_t offset, uint64_t size)
{
    offset = MIN_OF(offset, whole.size);
    size = MIN_OF(size, whole.size - offset);
    if (whole.codec == OFFKIT_CODEC_NONE)
        return payload_plain(whole.input, span_first(span_from(whole.stored, offset), size));
    whole.offset += offset;
    whole.size = size;
    return whole;
}

/* Scratch space for one thread; zero is its initial state. It keeps its place in a stream, so
 * reading a stream's parts in order decompresses it once. */
struct payload_reader {
    struct buffer out;
    struct ZSTD_DCtx_s *zstd;
    struct z_stream_s *zlib;
    span stream; /* the one in progress */
    size_t consumed;
    uint64_t position;
    bool at_frame_end;
    struct buffer whole; /* all of `whole_stream`, unpacked */
    span whole_stream;
};

/* Refuses a declared size that the stored bytes cannot have, without decompressing. */
offkit_status payload_check(const struct payload *payload, offkit_error *err);
/* `bytes` is valid until the reader's next use. Memory grows with the bytes that really arrive,
 * not with the declared size. */
offkit_status payload_read(struct payload_reader *reader, const struct payload *payload,
                           span *bytes, offkit_error *err);
/* The length of the zstd frame or zlib stream that begins `payload->stored`. */
offkit_status payload_measure(struct payload_reader *reader, const struct payload *payload,
                              size_t *stored_size, offkit_error *err);
/* The size that a zstd frame declares, or UINT64_MAX. */
uint64_t zstd_declared_size(span frame);
void payload_reader_free(struct payload_reader *reader);
