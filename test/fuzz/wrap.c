/* Any bytes as images to wrap. What comes out must be an object that lists images and entries. */
#include "fuzz.h"

#include <offkit/wrap.h>

static void wrap(offkit_images images, offkit_wrap_options options)
{
    offkit_output output = {0}, header = {0};
    options.header = &header;
    if (offkit_wrap(images, &options, &output, NULL))
        return;
    if (!options.emit_c) {
        offkit_file *file;
        offkit_entries *entries = NULL;
        require(offkit_open_memory((offkit_bytes){output.data, output.size}, NULL, &file, NULL) ==
                OFFKIT_OK);
        require(offkit_file_images(file).count > 0 &&
                offkit_entries_read(file, &entries, NULL) == OFFKIT_OK);
        require(entries->count || options.entries == OFFKIT_ENTRIES_HOST);
        offkit_entries_free(entries);
        offkit_close(file);
    }
    offkit_free(output.data);
    offkit_free(header.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    offkit_open_options open = {sizeof open, .jobs = 1, .as_image = true};
    offkit_file *file;
    if (offkit_open_memory((offkit_bytes){data, size}, &open, &file, NULL))
        return 0;
    /* The size chooses among the options, so that every seed is still a real file. */
    wrap(
        offkit_file_images(file),
        (offkit_wrap_options){sizeof(offkit_wrap_options), .jobs = 1, .emit_c = size % 5 == 1,
                              .llvm = size % 7 ? 22 : 19,
                              .entries = size % 3 == 1 ? OFFKIT_ENTRIES_HOST : OFFKIT_ENTRIES_IMAGE,
                              .runtime = size % 11 ? OFFKIT_RUNTIME_NONE : OFFKIT_RUNTIME_OPENMP});
    offkit_close(file);
    return 0;
}
