#include "base/compress.h"

#include "base/parallel.h"

#include <limits.h>
#include <lz4.h>
#include <lz4hc.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* Up to this size a stream gets the same bytes as from the vendors' tools. A longer one may be cut
 * into jobs, whose bytes do not depend on the number of threads. */
#define JOB_SIZE (8 * MIB)
#define LONG_RANGE_WINDOW (128 * MIB)

offkit_status compression_check_level(offkit_codec codec, int level, offkit_error *err)
{
    static const int highest[] = {
        [OFFKIT_CODEC_ZSTD] = 22, [OFFKIT_CODEC_LZ4] = LZ4HC_CLEVEL_MAX, [OFFKIT_CODEC_ZLIB] = 9};
    if (!offkit_codec_name(codec))
        return invalid(err, "unknown codec %u", codec);
    if (level < 0 || level > highest[codec])
        return invalid(err, "%s has no level %d; its highest is %d", offkit_codec_name(codec),
                       level, highest[codec]);
    return OFFKIT_OK;
}

struct zstd_stream {
    ZSTD_CCtx *context;
    struct buffer *out;
};

static void zstd_stream_free(struct zstd_stream *stream)
{
    ZSTD_freeCCtx(stream->context);
}

static offkit_status zstd_feed(struct zstd_stream *stream, span bytes, ZSTD_EndDirective directive,
                               offkit_error *err)
{
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    size_t room = ZSTD_compressBound((size_t)MIN_OF(bytes.size + 128 * KIB, JOB_SIZE)), pending;
    do {
        ZSTD_outBuffer out = {buffer_reserve(stream->out, room), room, 0};
        NEED(out.dst);
        pending = ZSTD_compressStream2(stream->context, &out, &in, directive);
        if (ZSTD_isError(pending))
            return failure(err, OFFKIT_NO_MEMORY, "zstd: %s", ZSTD_getErrorName(pending));
        stream->out->size += out.pos;
    } while (directive == ZSTD_e_end ? pending != 0 : in.pos < in.size);
    return OFFKIT_OK;
}

static offkit_status zstd_take(void *stream, const struct input *source, span bytes,
                               offkit_error *err)
{
    (void)source;
    return zstd_feed(stream, bytes, ZSTD_e_continue, err);
}

static ZSTD_CCtx *new_zstd_context(const struct compression *how)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return NULL;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, how->level);
    if (how->long_range)
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    return context;
}

static offkit_status compress_zstd_jobs(const struct rope *rope, const struct compression *how,
                                        struct buffer *out, offkit_error *err)
{
    CLEANUP(zstd_stream_free) struct zstd_stream stream = {new_zstd_context(how), out};
    NEED(stream.context);
    unsigned workers = parallel_workers(how->jobs, (size_t)(rope->size / JOB_SIZE) + 1);
    ZSTD_CCtx_setParameter(stream.context, ZSTD_c_nbWorkers, (int)workers);
    if (how->long_range)
        ZSTD_CCtx_setParameter(stream.context, ZSTD_c_jobSize, (int)JOB_SIZE);
    ZSTD_CCtx_setPledgedSrcSize(stream.context, rope->size);
    TRY(rope_read(rope, zstd_take, &stream, err));
    return zstd_feed(&stream, (span){0}, ZSTD_e_end, err);
}

/* Half the samples, in a table that stays in the cache: a fifth quicker, under 2% larger. */
static void search_sparsely(ZSTD_CCtx *context)
{
    ZSTD_CCtx_setParameter(context, ZSTD_c_ldmHashRateLog, 8);
    ZSTD_CCtx_setParameter(context, ZSTD_c_ldmHashLog, 17);
    ZSTD_CCtx_setParameter(context, ZSTD_c_ldmBucketSizeLog, 2);
}

static offkit_status compress_zstd(span bytes, const struct compression *how, struct buffer *out,
                                   offkit_error *err)
{
    CLEANUP(zstd_stream_free) struct zstd_stream stream = {new_zstd_context(how)};
    size_t room = ZSTD_compressBound(bytes.size);
    uint8_t *to = buffer_reserve(out, room);
    NEED(stream.context && to);
    if (bytes.size > JOB_SIZE)
        search_sparsely(stream.context);
    size_t made = ZSTD_compress2(stream.context, to, room, bytes.data, bytes.size);
    NEED(!ZSTD_isError(made));
    out->size += made;
    return OFFKIT_OK;
}

static offkit_status compress_lz4(span bytes, int level, struct buffer *out, offkit_error *err)
{
    if (bytes.size > LZ4_MAX_INPUT_SIZE)
        return failure(err, OFFKIT_LIMIT, "LZ4 takes less than 2 GiB at once; use zstd");
    const char *from = (const char *)bytes.data;
    int size = (int)bytes.size, room = LZ4_compressBound(size);
    char *to = (char *)buffer_reserve(out, (size_t)room);
    NEED(to);
    int made = level >= LZ4HC_CLEVEL_MIN ? LZ4_compress_HC(from, to, size, room, level)
                                         : LZ4_compress_default(from, to, size, room);
    NEED(made > 0);
    out->size += (size_t)made;
    return OFFKIT_OK;
}

static offkit_status compress_zlib(span bytes, int level, struct buffer *out, offkit_error *err)
{
    uLongf made = compressBound(bytes.size);
    uint8_t *to = buffer_reserve(out, made);
    NEED(to && compress2(to, &made, bytes.data, bytes.size,
                         level ? level : Z_DEFAULT_COMPRESSION) == Z_OK);
    out->size += made;
    return OFFKIT_OK;
}

/* At a quick level, a long-range search is most of the work, and zstd's threads cannot share that:
 * they only add copying. */
static bool gains_from_jobs(const struct rope *rope, const struct compression *how)
{
    bool is_mostly_search = how->long_range && how->level <= ZSTD_CLEVEL_DEFAULT;
    return how->codec == OFFKIT_CODEC_ZSTD &&
           rope->size > (is_mostly_search ? LONG_RANGE_WINDOW : JOB_SIZE);
}

offkit_status compress_rope(const struct rope *rope, const struct compression *how,
                            struct buffer *out, offkit_error *err)
{
    if (gains_from_jobs(rope, how))
        return compress_zstd_jobs(rope, how, out, err);
    CLEANUP(rope_view_free) struct rope_view view = {0};
    TRY(rope_view(rope, &view, err));
    TRY(how->codec == OFFKIT_CODEC_ZSTD  ? compress_zstd(view.bytes, how, out, err)
        : how->codec == OFFKIT_CODEC_LZ4 ? compress_lz4(view.bytes, how->level, out, err)
                                         : compress_zlib(view.bytes, how->level, out, err));
    /* A copy was checked when it was made. */
    return view.copy.data ? OFFKIT_OK : rope_check_unchanged(rope, err);
}
