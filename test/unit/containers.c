/* Seeded properties of the containers, through the public API and from memory. */
#include "base/span.h"
#include "support/buffer.h"
#include "unit.h"

#include <ftw.h>
#include <offkit/pack.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 150, MOST_IMAGES = 4, MOST_PAIRS = 4 };

static char folder[] = "unit-containers-XXXXXX";

static void append_number(struct buffer *out, unsigned width, uint64_t value)
{
    uint8_t bytes[8];
    store_le(bytes, width, value);
    buffer_append(out, bytes, width);
}

/* Short strings from a small alphabet, so that many are tails of one another. */
static void random_text(uint64_t *seed, struct buffer *out, bool with_nuls)
{
    static const char *const pieces[] = {"a",  "b",        "ab",   "\"", "\\",
                                         "\n", "\xc3\xa9", "\xff", ",",  "="};
    for (size_t count = random_below(seed, 4); count; count--) {
        size_t piece = random_below(seed, COUNT_OF(pieces) + with_nuls);
        if (piece < COUNT_OF(pieces))
            buffer_puts(out, pieces[piece]);
        else
            buffer_fill(out, 0, 1);
    }
}

static void random_payload(uint64_t *seed, struct buffer *out)
{
    static const char *const magics[] = {"\x10\xff\x10\xad", "CCOB", "__CLANG_OFFLOAD_BUNDLE__",
                                         "\x50\xed\x55\xba", "\177ELF"};
    for (size_t count = random_below(seed, 200); count; count--) {
        if (random_below(seed, 20) == 0)
            buffer_puts(out, magics[random_below(seed, COUNT_OF(magics))]);
        buffer_fill(out, (uint8_t)random_below(seed, 4), 1);
    }
}

/* An offload binary of any content, laid out as no tool would: each string stands by itself. */
static void random_offload_binary(uint64_t *seed, unsigned version, struct buffer *out)
{
    CLEANUP(buffer_free) struct buffer entries = {0};
    CLEANUP(buffer_free) struct buffer rest = {0};
    size_t count = version == 1 ? 1 : 1 + random_below(seed, MOST_IMAGES), base = 32 + 40 * count;
    for (size_t i = 0; i < count; i++) {
        CLEANUP(buffer_free) struct buffer pairs = {0};
        size_t pair_count = random_below(seed, MOST_PAIRS + 1);
        for (size_t j = 0; j < 2 * pair_count; j++) {
            size_t start = rest.size;
            random_text(seed, &rest, version == 2 && j % 2);
            append_number(&pairs, 8, base + start);
            if (version == 2 && j % 2)
                append_number(&pairs, 8, rest.size - start);
            buffer_fill(&rest, 0, 1);
        }
        append_number(&entries, 2, random_below(seed, 9));
        append_number(&entries, 2, random_below(seed, 18));
        append_number(&entries, 4, random_next(seed));
        append_number(&entries, 8, base + rest.size);
        append_number(&entries, 8, pair_count);
        buffer_append(&rest, pairs.data, pairs.size);
        size_t start = rest.size;
        random_payload(seed, &rest);
        append_number(&entries, 8, base + start);
        append_number(&entries, 8, rest.size - start);
    }
    buffer_puts(out, "\x10\xff\x10\xad");
    append_number(out, 4, version);
    append_number(out, 8, base + rest.size);
    append_number(out, 8, 32);
    append_number(out, 8, version == 1 ? 40 : count);
    buffer_append(out, entries.data, entries.size);
    buffer_append(out, rest.data, rest.size);
}

static offkit_file *open_bytes(const void *data, size_t size, const char *label)
{
    offkit_open_options options = {sizeof options, .label = label};
    offkit_file *file;
    offkit_error err;
    assert_ok(offkit_open_memory(span_of(data, size), &options, &file, &err));
    return file;
}

static void assert_same_bytes(const offkit_image *a, const offkit_image *b)
{
    offkit_output first = {0}, second = {0};
    offkit_error err;
    assert_ok(offkit_image_write(a, &first, &err));
    assert_ok(offkit_image_write(b, &second, &err));
    assert_int_equal(first.size, second.size);
    assert_int_equal(first.size, b->size);
    assert_memory_equal(first.data, second.data, first.size + 1);
    offkit_free(first.data);
    offkit_free(second.data);
}

static void assert_same_metadata(const offkit_image *a, const offkit_image *b)
{
    assert_int_equal(a->runtime, b->runtime);
    assert_int_equal(a->metadata_count, b->metadata_count);
    for (size_t i = 0; i < a->metadata_count; i++) {
        assert_string_equal(a->metadata[i].key, b->metadata[i].key);
        assert_true(span_equal(span_of(a->metadata[i].value, a->metadata[i].value_size),
                               span_of(b->metadata[i].value, b->metadata[i].value_size)));
    }
}

static offkit_output through_manifest(const offkit_file *file)
{
    offkit_output output = {0};
    offkit_error err;
    char manifest[64];
    snprintf(manifest, sizeof manifest, "%s/manifest.json", folder);
    assert_ok(offkit_unpack(offkit_file_images(file), folder, 2, &err));
    assert_ok(offkit_pack_manifest(manifest, 2, &output, &err));
    return output;
}

/* Returns the open file, which borrows `packed`. */
static offkit_file *assert_round_trip(offkit_output packed)
{
    offkit_file *file = open_bytes(packed.data, packed.size, NULL);
    offkit_output again = through_manifest(file);
    assert_true(span_equal(span_of(packed.data, packed.size), span_of(again.data, again.size)));
    offkit_free(again.data);
    return file;
}

TEST(any_offload_binary_keeps_its_contents_and_then_its_bytes)
{
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        CLEANUP(buffer_free) struct buffer bytes = {0};
        for (size_t count = 1 + random_below(&seed, 3); count; count--)
            random_offload_binary(&seed, 1 + (unsigned)random_below(&seed, 2), &bytes);
        offkit_file *original = open_bytes(bytes.data, bytes.size, NULL);
        offkit_output tidy = through_manifest(original);
        offkit_file *rebuilt = assert_round_trip(tidy);
        offkit_images before = offkit_file_images(original), after = offkit_file_images(rebuilt);
        assert_int_equal(before.count, after.count);
        for (size_t i = 0; i < before.count; i++) {
            assert_same_bytes(before.items[i], after.items[i]);
            assert_same_metadata(before.items[i], after.items[i]);
        }
        offkit_close(original);
        offkit_close(rebuilt);
        offkit_free(tidy.data);
    }
}

/* PTX for a fatbin, and anything at all for a bundle. */
static offkit_file *random_image(uint64_t *seed, offkit_format format, size_t number,
                                 struct buffer *bytes)
{
    char label[64];
    if (format == OFFKIT_FORMAT_FATBIN) {
        buffer_printf(bytes, ".version 8.%zu\n.target sm_8%zu\n", random_below(seed, 9), number);
        buffer_fill(bytes, ' ', random_below(seed, 3000));
        return open_bytes(bytes->data, bytes->size, NULL);
    }
    buffer_puts(bytes, "payload");
    random_payload(seed, bytes);
    snprintf(label, sizeof label, "triple=amdgcn-amd-amdhsa,kind=hip,arch=gfx103%zu", number);
    return open_bytes(bytes->data, bytes->size, label);
}

static void check_vendor_container(uint64_t *seed, offkit_format format, offkit_codec codec)
{
    struct buffer bytes[MOST_IMAGES] = {0};
    offkit_file *files[MOST_IMAGES];
    const offkit_image *images[MOST_IMAGES];
    size_t count = 1 + random_below(seed, MOST_IMAGES);
    for (size_t i = 0; i < count; i++) {
        files[i] = random_image(seed, format, i, &bytes[i]);
        images[i] = offkit_file_images(files[i]).items[0];
    }
    offkit_pack_options options = {
        sizeof options,
        format,
        {codec},
        .alignment = format == OFFKIT_FORMAT_BUNDLE ? 1U << random_below(seed, 13) : 0};
    offkit_output packed = {0};
    offkit_error err;
    assert_ok(offkit_pack((offkit_images){images, count}, &options, &packed, &err));
    offkit_file *file = assert_round_trip(packed);
    assert_int_equal(offkit_file_images(file).count, count);
    /* Backwards, so that a compressed stream must be started again. */
    while (count--) {
        const offkit_image *image = offkit_file_images(file).items[count];
        assert_string_equal(image->arch, images[count]->arch);
        assert_int_equal(image->compression, codec);
        assert_same_bytes(images[count], image);
        offkit_close(files[count]);
        buffer_free(&bytes[count]);
    }
    offkit_close(file);
    offkit_free(packed.data);
}

TEST(fatbins_and_bundles_give_back_their_images)
{
    static const offkit_codec for_fatbin[] = {OFFKIT_CODEC_NONE, OFFKIT_CODEC_ZSTD,
                                              OFFKIT_CODEC_LZ4};
    static const offkit_codec for_bundle[] = {OFFKIT_CODEC_NONE, OFFKIT_CODEC_ZSTD,
                                              OFFKIT_CODEC_ZLIB};
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        check_vendor_container(&seed, OFFKIT_FORMAT_FATBIN, for_fatbin[round % 3]);
        check_vendor_container(&seed, OFFKIT_FORMAT_BUNDLE, for_bundle[round % 3]);
    }
}

TEST(no_beginning_of_a_container_opens)
{
    for (uint64_t round = 0, seed = 3; round < 20; round++) {
        CLEANUP(buffer_free) struct buffer bytes = {0};
        random_offload_binary(&seed, 1 + (unsigned)round % 2, &bytes);
        for (size_t size = 4; size < bytes.size; size++) {
            offkit_file *file;
            offkit_error err;
            assert_fails(offkit_open_memory(span_of(bytes.data, size), NULL, &file, &err),
                         OFFKIT_MALFORMED, "truncated");
        }
    }
}

TEST(threads_do_not_change_a_large_stream)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    for (uint64_t seed = 4; bytes.size < 40 * MIB;)
        buffer_fill(&bytes, (uint8_t)('a' + random_below(&seed, 26)), 1 + random_below(&seed, 999));
    offkit_file *file =
        open_bytes(bytes.data, bytes.size, "triple=amdgcn-amd-amdhsa,kind=hip,arch=gfx90a");
    offkit_output outputs[2] = {0};
    offkit_error err;
    for (unsigned i = 0; i < 2; i++) {
        offkit_pack_options options = {
            sizeof options, OFFKIT_FORMAT_BUNDLE, {OFFKIT_CODEC_ZSTD}, .jobs = 1 + 3 * i};
        assert_ok(offkit_pack(offkit_file_images(file), &options, &outputs[i], &err));
    }
    assert_true(span_equal(span_of(outputs[0].data, outputs[0].size),
                           span_of(outputs[1].data, outputs[1].size)));
    offkit_file *packed = open_bytes(outputs[0].data, outputs[0].size, NULL);
    assert_same_bytes(offkit_file_images(file).items[0], offkit_file_images(packed).items[0]);
    offkit_close(packed);
    offkit_close(file);
    offkit_free(outputs[0].data);
    offkit_free(outputs[1].data);
}

static int make_folder(__attribute__((unused)) void **state)
{
    return mkdtemp(folder) == NULL;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(__attribute__((unused)) void **state)
{
    return nftw(folder, remove_one, 4, FTW_DEPTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_offload_binary_keeps_its_contents_and_then_its_bytes),
        cmocka_unit_test(fatbins_and_bundles_give_back_their_images),
        cmocka_unit_test(no_beginning_of_a_container_opens),
        cmocka_unit_test(threads_do_not_change_a_large_stream),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
