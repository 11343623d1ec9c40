/* Any bytes as a host, an archive or containers. Whatever can be packed again must open again. */
#include "fuzz.h"

#include <offkit/entries.h>
#include <offkit/pack.h>

enum { MOST_UNPACKED = 16 << 20 };

static void repack(offkit_images images, offkit_format format)
{
    offkit_pack_options options = {sizeof options, format, .jobs = 1};
    offkit_open_options reopen = {sizeof reopen, .jobs = 1};
    offkit_output output = {0};
    offkit_file *file;
    if (offkit_pack(images, &options, &output, NULL))
        return;
    require(offkit_open_memory((offkit_bytes){output.data, output.size}, &reopen, &file, NULL) ==
            OFFKIT_OK);
    require(format != OFFKIT_FORMAT_OFFLOAD || offkit_file_images(file).count == images.count);
    offkit_close(file);
    offkit_free(output.data);
}

static void use_images(const offkit_file *file, offkit_images images)
{
    offkit_selector selector = {sizeof selector, .gpu = "sm_90", .kernel = "s*", .jobs = 1};
    offkit_pack_options bundled = {sizeof bundled, OFFKIT_FORMAT_BUNDLE};
    offkit_output outputs[3] = {0};
    for (offkit_format format = OFFKIT_FORMAT_OFFLOAD; format <= OFFKIT_FORMAT_FATBIN; format++)
        repack(images, format);
    offkit_extract(images, &selector, &outputs[0], NULL);
    offkit_embed(file, images, NULL, &outputs[1], NULL);
    offkit_embed(file, images, &bundled, &outputs[2], NULL);
    for (size_t i = 0; i < 3; i++)
        offkit_free(outputs[i].data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    offkit_open_options options = {sizeof options, .jobs = 1, .keep_going = true};
    offkit_file *file;
    offkit_entries *entries;
    if (offkit_open_memory((offkit_bytes){data, size}, &options, &file, NULL))
        return 0;
    offkit_entries_read(file, &entries, NULL);
    offkit_entries_free(entries);

    offkit_images images = offkit_file_images(file);
    uint64_t unpacked = 0;
    for (size_t i = 0; i < images.count; i++)
        unpacked += images.items[i]->size;
    if (unpacked <= MOST_UNPACKED)
        use_images(file, images);
    offkit_close(file);
    return 0;
}
