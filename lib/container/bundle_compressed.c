/* A bundle compressed as one stream: "CCOB", a version, a method, then
 *
 *   v1  raw size (u32), hash                    no total: the stream must be walked to its end
 *   v2  total size (u32), raw size (u32), hash  the one that every HIP since 6.2 reads
 *   v3  the same with u64 sizes
 *
 * The hash is the first 8 bytes of the raw bundle's MD5. No reader checks it, but comgr keys a
 * cache on it, so a stale one loads the wrong kernels. */
#include "container/bundle.h"

#include "base/parallel.h"

#include <md5.h>

#define MAGIC "CCOB"
enum {
    HEADER_VERSION = 4,
    HEADER_METHOD = 6,
    HEADER_SIZES = 8,
    HASH_SIZE = 8,
    LARGEST_HEADER = 32
};
enum { METHOD_ZLIB, METHOD_ZSTD };

struct fields {
    unsigned width; /* of the sizes */
    unsigned raw_size_at, hash_at, data_at;
};

static struct fields fields_of(unsigned version)
{
    unsigned width = version == 3 ? 8 : 4, raw_size_at = HEADER_SIZES + (version == 1 ? 0 : width);
    return (struct fields){width, raw_size_at, raw_size_at + width,
                           raw_size_at + width + HASH_SIZE};
}

static struct payload stream_of(const struct input *input, span bytes)
{
    struct fields fields = fields_of(load_le16(bytes, HEADER_VERSION));
    offkit_codec codec =
        load_le16(bytes, HEADER_METHOD) == METHOD_ZSTD ? OFFKIT_CODEC_ZSTD : OFFKIT_CODEC_ZLIB;
    return payload_packed(input, span_from(bytes, fields.data_at), codec,
                          load_uint(bytes, fields.raw_size_at, fields.width, false));
}

static offkit_status find_end(struct reading *reading, span bytes, struct container *container,
                              offkit_error *err)
{
    struct fields fields = fields_of(container->layout.version);
    uint64_t total = load_uint(bytes, HEADER_SIZES, fields.width, false);
    if (container->layout.version == 1) {
        struct payload stream = stream_of(container->input, bytes);
        size_t stored_size;
        TRY(payload_measure(reading->scratch, &stream, &stored_size, err));
        total = fields.data_at + stored_size;
    }
    if (total < fields.data_at || !span_slice(bytes, 0, total, &container->bytes))
        return malformed(
            err, "truncated: the compressed bundle declares %" PRIu64 " bytes, but %zu remain",
            total, bytes.size);
    return OFFKIT_OK;
}

static offkit_status read_contents(struct reading *reading, struct payload stream,
                                   struct container *container, offkit_error *err)
{
    struct payload head = payload_part(stream, 0, 64);
    span bytes;
    uint64_t size;
    TRY(payload_read(reading->scratch, &head, &bytes, err));
    const struct container_format *inner = container_format_of(bytes);
    if (inner == &bundle_format) {
        TRY(binary_bundle_read(reading, stream, container, &size, err));
        /* A compiler may end the bundle with a NUL or pad it, but no more. */
        if (stream.size - size > HIP_ALIGNMENT)
            return malformed(err,
                             "the compressed bundle declares %" PRIu64
                             " bytes, but its entries end at %" PRIu64,
                             stream.size, size);
        return OFFKIT_OK;
    }
    if (inner != &text_bundle_format)
        return malformed(err, "the compressed bundle holds %s, not a bundle",
                         inner ? "a nested container" : "unknown data");
    TRY(bundle_check_cost(stream, 0, stream.size, err));
    CLEANUP(payload_reader_free) struct payload_reader reader = {0};
    TRY(payload_read(&reader, &stream, &bytes, err));
    return text_bundle_read(reading, stream, bytes, container, err);
}

static offkit_status read_bundle(struct reading *reading, span bytes, struct container *container,
                                 offkit_error *err)
{
    unsigned version = container->layout.version = load_le16(bytes, HEADER_VERSION);
    unsigned method = load_le16(bytes, HEADER_METHOD);
    if (bytes.size < fields_of(version).data_at)
        return malformed(err, "truncated: the compressed bundle's header is incomplete");
    if (version < 1 || version > 3 || method > METHOD_ZSTD)
        return failure(
            err, OFFKIT_UNSUPPORTED,
            "compressed bundle version %u, method %u; offkit reads versions 1 to 3, with zlib or zstd",
            version, method);
    TRY(find_end(reading, bytes, container, err));
    struct payload stream = stream_of(container->input, container->bytes);
    container->layout.compression.codec = stream.codec;
    TRY(payload_check(&stream, err));
    return read_contents(reading, stream, container, err);
}

static bool is_plausible(span bytes)
{
    enum { ZLIB_FIRST_BYTE = 0x78 };
    unsigned version = load_le16(bytes, HEADER_VERSION), method = load_le16(bytes, HEADER_METHOD);
    span data = span_from(bytes, fields_of(version).data_at);
    return version >= 1 && version <= 3 &&
           (method == METHOD_ZSTD ? span_starts_with(data, SPAN_LITERAL("\x28\xb5\x2f\xfd"))
                                  : method == METHOD_ZLIB && load_u8(data, 0) == ZLIB_FIRST_BYTE);
}

const struct container_format compressed_bundle_format = {
    OFFKIT_FORMAT_BUNDLE, {(const uint8_t *)MAGIC, sizeof MAGIC - 1}, is_plausible, read_bundle};

static offkit_status digest(void *md5, const struct input *source, span bytes, offkit_error *err)
{
    (void)source, (void)err;
    MD5Update(md5, bytes.data, bytes.size);
    return OFFKIT_OK;
}

static offkit_status hash_rope(const struct rope *rope, uint8_t hash[MD5_DIGEST_LENGTH],
                               offkit_error *err)
{
    MD5_CTX md5;
    MD5Init(&md5);
    TRY(rope_read(rope, digest, &md5, err));
    MD5Final(hash, &md5);
    return OFFKIT_OK;
}

offkit_status compressed_bundle_check_hash(const struct container *container, bool *is_true,
                                           offkit_error *err)
{
    *is_true = true;
    if (!span_starts_with(container->bytes, compressed_bundle_format.magic))
        return OFFKIT_OK;
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    struct payload stream = stream_of(container->input, container->bytes);
    for (uint64_t offset = 0; offset < stream.size; offset += 4 * MIB)
        rope_payload(&rope, payload_part(stream, offset, 4 * MIB));
    uint8_t hash[MD5_DIGEST_LENGTH];
    TRY(hash_rope(&rope, hash, err));
    span stored = span_from(container->bytes, fields_of(container->layout.version).hash_at);
    *is_true = span_starts_with(stored, span_of(hash, HASH_SIZE));
    return OFFKIT_OK;
}

/* MD5 is as slow as the compression, so the two run side by side. */
struct packing {
    const struct rope *bundle;
    struct compression how;
    struct buffer stream;
    uint8_t hash[MD5_DIGEST_LENGTH];
};

static void packing_free(struct packing *packing)
{
    buffer_free(&packing->stream);
}

static offkit_status hash_or_compress(void *context, size_t task, unsigned worker,
                                      offkit_error *err)
{
    (void)worker;
    struct packing *packing = context;
    return task ? hash_rope(packing->bundle, packing->hash, err)
                : compress_rope(packing->bundle, &packing->how, &packing->stream, err);
}

offkit_status compressed_bundle_write(const struct layout *layout, const struct rope *bundle,
                                      struct rope *out, offkit_error *err)
{
    CLEANUP(packing_free) struct packing packing = {
        bundle, {layout->compression.codec, layout->compression.level, true, layout->jobs}};
    TRY(parallel_for(bundle->size < 64 * KIB ? 1 : layout->jobs, 2, hash_or_compress, &packing,
                     err));
    bool is_large = MAX_OF(bundle->size, packing.stream.size + LARGEST_HEADER) > UINT32_MAX;
    unsigned version = is_large ? 3 : layout->version ? layout->version : 2;
    struct fields fields = fields_of(version);

    uint8_t header[LARGEST_HEADER] = MAGIC;
    store_le(header + HEADER_VERSION, 2, version);
    store_le(header + HEADER_METHOD, 2,
             packing.how.codec == OFFKIT_CODEC_ZSTD ? METHOD_ZSTD : METHOD_ZLIB);
    if (version > 1)
        store_le(header + HEADER_SIZES, fields.width, fields.data_at + packing.stream.size);
    store_le(header + fields.raw_size_at, fields.width, bundle->size);
    memcpy(header + fields.hash_at, packing.hash, HASH_SIZE);
    rope_copy(out, header, fields.data_at);
    rope_adopt(out, &packing.stream);
    return OFFKIT_OK;
}
