/* Any bytes as the input of a link that needs no other program, and as a Windows host. */
#include "link/link.h"
#include "host/coff.h"
#include "image/linkage.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The archive that is written must be one that can be read. */
static void write_archive(span bytes, offkit_link_role role)
{
    offkit_link_input input = {"input", bytes, role};
    offkit_link_options options = {sizeof options, .emit = OFFKIT_EMIT_ARCHIVE, .jobs = 1};
    offkit_open_options reading = {sizeof reading, .keep_going = true};
    offkit_output output = {0};
    offkit_file *file;
    offkit_error err;
    if (offkit_link((offkit_link_inputs){&input, 1}, &options, &output, &err))
        return;
    if (offkit_open_memory(span_of(output.data, output.size), &reading, &file, &err))
        abort();
    offkit_close(file);
    offkit_free(output.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(arena_free) struct arena arena = {0};
    span bytes = span_of(data, size), copy = bytes;
    linkage_list symbols = {0};
    offkit_file *file;
    offkit_error err;
    if (read_linkage(&arena, bytes, &symbols, &err) == OFFKIT_OK)
        bitcode_release(bytes);
    weaken_fortran_main(&arena, &copy, &err);
    if (coff_is(bytes) && offkit_open_memory(bytes, NULL, &file, &err) == OFFKIT_OK)
        offkit_close(file);
    /* A script could name any file on this machine. */
    if (!memchr(data, '/', size) || memchr(data, 0, size)) {
        write_archive(bytes, OFFKIT_LINK_HOST);
        write_archive(bytes, OFFKIT_LINK_DEVICE);
    }
    return 0;
}
