#include "base/payload.h"

#include <limits.h>
#include <lz4.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* A declared size up to this is believed; past it the buffer grows as bytes arrive. */
#define TRUSTED_SIZE (32 * MIB)
/* zstd's largest window. A stream no longer than this may need a buffer of its size anyway. */
#define WINDOW_SIZE (128 * MIB)
#define SKIP_SIZE (128 * KIB)

static offkit_status wrong_size(const struct payload *payload, offkit_error *err)
{
    return malformed(err, "the %s data does not unpack to the declared %" PRIu64 " bytes",
                     offkit_codec_name(payload->codec), payload->stream_size);
}

static offkit_status zstd_failure(size_t code, offkit_error *err)
{
    NEED(ZSTD_getErrorCode(code) != ZSTD_error_memory_allocation);
    return malformed(err, "corrupt zstd data: %s", ZSTD_getErrorName(code));
}

uint64_t zstd_declared_size(span frame)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    return size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR ? UINT64_MAX : size;
}

offkit_status payload_check(const struct payload *payload, offkit_error *err)
{
    static const uint64_t best_ratio[] = {[OFFKIT_CODEC_NONE] = 1,
                                          [OFFKIT_CODEC_ZSTD] = 32768,
                                          [OFFKIT_CODEC_LZ4] = 255,
                                          [OFFKIT_CODEC_ZLIB] = 1032};
    if (payload->stream_size / best_ratio[payload->codec] > payload->stored.size)
        return wrong_size(payload, err);
    if (payload->codec != OFFKIT_CODEC_ZSTD)
        return OFFKIT_OK;
    /* More frames may follow the first, so a smaller size is false only if it is the last. */
    uint64_t first = zstd_declared_size(payload->stored);
    if (first == UINT64_MAX || first == payload->stream_size)
        return OFFKIT_OK;
    size_t first_stored = ZSTD_findFrameCompressedSize(payload->stored.data, payload->stored.size);
    bool more_frames = !ZSTD_isError(first_stored) && first_stored < payload->stored.size;
    return first < payload->stream_size && more_frames ? OFFKIT_OK : wrong_size(payload, err);
}

static offkit_status restart(struct payload_reader *reader, const struct payload *payload,
                             offkit_error *err)
{
    reader->stream = reader->whole_stream = (span){0};
    buffer_free(&reader->whole);
    if (payload->codec == OFFKIT_CODEC_ZSTD) {
        NEED(reader->zstd || (reader->zstd = ZSTD_createDCtx()));
        ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
    } else {
        NEED(reader->zlib || (reader->zlib = calloc(1, sizeof *reader->zlib)));
        NEED((reader->zlib->state ? inflateReset(reader->zlib) : inflateInit(reader->zlib)) ==
             Z_OK);
    }
    reader->stream = payload->stored;
    reader->consumed = 0;
    reader->position = 0;
    reader->at_frame_end = false;
    return OFFKIT_OK;
}

static offkit_status step_zstd(struct payload_reader *reader, ZSTD_outBuffer *out,
                               offkit_error *err)
{
    ZSTD_inBuffer in = {reader->stream.data, reader->stream.size, reader->consumed};
    if (reader->at_frame_end && in.pos == in.size)
        return OFFKIT_OK;
    size_t code = ZSTD_decompressStream(reader->zstd, out, &in);
    if (ZSTD_isError(code))
        return zstd_failure(code, err);
    reader->consumed = in.pos;
    reader->at_frame_end = code == 0;
    return OFFKIT_OK;
}

static offkit_status step_zlib(struct payload_reader *reader, ZSTD_outBuffer *out,
                               offkit_error *err)
{
    span rest = span_from(reader->stream, reader->consumed);
    z_stream *zlib = reader->zlib;
    zlib->next_in = rest.data;
    zlib->avail_in = (uInt)MIN_OF(rest.size, UINT_MAX);
    zlib->next_out = (uint8_t *)out->dst + out->pos;
    zlib->avail_out = (uInt)MIN_OF(out->size - out->pos, UINT_MAX);
    int code = inflate(zlib, Z_NO_FLUSH);
    NEED(code != Z_MEM_ERROR);
    if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR)
        return malformed(err, "corrupt zlib data: %s",
                         zlib->msg ? zlib->msg : "needs a dictionary");
    reader->consumed += (size_t)(zlib->next_in - rest.data);
    out->pos = (size_t)(zlib->next_out - (uint8_t *)out->dst);
    reader->at_frame_end = code == Z_STREAM_END;
    return OFFKIT_OK;
}

/* Appends up to `wanted` bytes of the stream to reader->out; fewer only at its end. */
static offkit_status pull(struct payload_reader *reader, offkit_codec codec, size_t wanted,
                          offkit_error *err)
{
    ZSTD_outBuffer out = {buffer_reserve(&reader->out, wanted), wanted, 0};
    NEED(out.dst);
    for (bool moved = true; moved && out.pos < wanted;) {
        size_t before = reader->consumed + out.pos;
        TRY(codec == OFFKIT_CODEC_ZSTD ? step_zstd(reader, &out, err)
                                       : step_zlib(reader, &out, err));
        moved = reader->consumed + out.pos != before;
    }
    reader->out.size += out.pos;
    reader->position += out.pos;
    return OFFKIT_OK;
}

/* Decompresses up to `end`, keeping the bytes or not. */
static offkit_status advance(struct payload_reader *reader, const struct payload *payload,
                             uint64_t end, bool keep, offkit_error *err)
{
    while (reader->position < end) {
        uint64_t most = keep ? MAX_OF(TRUSTED_SIZE, reader->out.size / 2) : SKIP_SIZE;
        uint64_t goal = reader->position + MIN_OF(end - reader->position, most);
        TRY(pull(reader, payload->codec, (size_t)(goal - reader->position), err));
        if (reader->position != goal)
            return wrong_size(payload, err);
        if (!keep)
            reader->out.size = 0;
    }
    return OFFKIT_OK;
}

static offkit_status read_streamed(struct payload_reader *reader, const struct payload *payload,
                                   offkit_error *err)
{
    if (reader->stream.data != payload->stored.data || reader->position > payload->offset)
        TRY(restart(reader, payload, err));
    TRY(advance(reader, payload, payload->offset, false, err));
    TRY(advance(reader, payload, payload->offset + payload->size, true, err));
    if (reader->position < payload->stream_size)
        return OFFKIT_OK;
    TRY(pull(reader, payload->codec, 1, err));
    bool exact = reader->position == payload->stream_size && reader->at_frame_end;
    return exact ? OFFKIT_OK : wrong_size(payload, err);
}

/* One call is twice as fast as streaming, which copies out of a window of small pages. Only
 * a look at the beginning is worth streaming. */
static bool is_quicker_whole(const struct payload_reader *reader, const struct payload *payload)
{
    return payload->codec == OFFKIT_CODEC_ZSTD && payload->size < payload->stream_size &&
           payload->stream_size <= WINDOW_SIZE &&
           (reader->whole_stream.data == payload->stored.data || payload->size > SKIP_SIZE ||
            payload->offset > payload->stream_size / 2);
}

static offkit_status read_from_whole(struct payload_reader *reader, const struct payload *payload,
                                     offkit_error *err)
{
    size_t size = (size_t)payload->stream_size;
    if (reader->whole_stream.data != payload->stored.data) {
        /* A window that streaming has left would double the memory. */
        if (reader->stream.data || reader->whole.capacity < size)
            payload_reader_free(reader);
        NEED(buffer_reserve(&reader->whole, size) &&
             (reader->zstd || (reader->zstd = ZSTD_createDCtx())));
        size_t made = ZSTD_decompressDCtx(reader->zstd, reader->whole.data, size,
                                          payload->stored.data, payload->stored.size);
        if (made != size)
            return ZSTD_isError(made) && ZSTD_getErrorCode(made) != ZSTD_error_dstSize_tooSmall
                       ? zstd_failure(made, err)
                       : wrong_size(payload, err);
        reader->whole_stream = payload->stored;
    }
    span part =
        span_first(span_from(span_of(reader->whole.data, size), payload->offset), payload->size);
    buffer_append(&reader->out, part.data, part.size);
    NEED(!reader->out.failed);
    return OFFKIT_OK;
}

/* An LZ4 block cannot be resumed, so a size too large to believe is approached by doubling. */
static offkit_status read_lz4(struct payload_reader *reader, const struct payload *payload,
                              offkit_error *err)
{
    if (payload->stream_size > LZ4_MAX_INPUT_SIZE || payload->stored.size > INT_MAX)
        return wrong_size(payload, err);
    const char *stored = (const char *)payload->stored.data;
    int stored_size = (int)payload->stored.size;
    for (uint64_t most = TRUSTED_SIZE; reader->out.size < payload->size; most *= 2) {
        int size = (int)MIN_OF(most, payload->size);
        reader->out.size = 0;
        char *out = (char *)buffer_reserve(&reader->out, (size_t)size);
        NEED(out);
        int made = (uint64_t)size == payload->stream_size
                       ? LZ4_decompress_safe(stored, out, stored_size, size)
                       : LZ4_decompress_safe_partial(stored, out, stored_size, size, size);
        if (made != size)
            return wrong_size(payload, err);
        reader->out.size = (size_t)size;
    }
    return OFFKIT_OK;
}

offkit_status payload_read(struct payload_reader *reader, const struct payload *payload,
                           span *bytes, offkit_error *err)
{
    *bytes = payload->stored;
    if (payload->codec == OFFKIT_CODEC_NONE)
        return OFFKIT_OK;
    if (payload->size > MIN_OF(LARGEST_UNPACKED, SIZE_MAX / 4))
        return failure(err, OFFKIT_LIMIT,
                       "a compressed image of %" PRIu64 " bytes is past the limit of 4 GiB",
                       payload->size);
    reader->out.size = 0;
    offkit_status status = payload->codec == OFFKIT_CODEC_LZ4 ? read_lz4(reader, payload, err)
                           : is_quicker_whole(reader, payload)
                               ? read_from_whole(reader, payload, err)
                               : read_streamed(reader, payload, err);
    if (status)
        payload_reader_free(reader);
    *bytes = span_of(reader->out.data, reader->out.size);
    return status;
}

offkit_status payload_measure(struct payload_reader *reader, const struct payload *payload,
                              size_t *stored_size, offkit_error *err)
{
    if (payload->codec == OFFKIT_CODEC_ZSTD) {
        *stored_size = ZSTD_findFrameCompressedSize(payload->stored.data, payload->stored.size);
        return ZSTD_isError(*stored_size) ? zstd_failure(*stored_size, err) : OFFKIT_OK;
    }
    struct payload end = payload_part(*payload, payload->size, 0);
    span nothing;
    TRY(payload_read(reader, &end, &nothing, err));
    *stored_size = reader->consumed;
    return OFFKIT_OK;
}

void payload_reader_free(struct payload_reader *reader)
{
    buffer_free(&reader->out);
    buffer_free(&reader->whole);
    ZSTD_freeDCtx(reader->zstd);
    if (reader->zlib)
        inflateEnd(reader->zlib);
    free(reader->zlib);
    *reader = (struct payload_reader){0};
}
