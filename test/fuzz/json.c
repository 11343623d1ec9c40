/* Any bytes as a manifest and as a list of entries. Run it in the folder of its seeds, where the
 * files that they name are. */
#include "fuzz.h"

#include <fcntl.h>
#include <offkit/wrap.h>

static void try_manifest(const uint8_t *data, size_t size)
{
    /* From standard input, a manifest's paths start at the current folder. */
    int manifest = open(path_holding(data, size), O_RDONLY);
    offkit_output output = {0};
    require(manifest >= 0 && dup2(manifest, STDIN_FILENO) >= 0);
    if (manifest != STDIN_FILENO)
        close(manifest);
    offkit_pack_manifest("-", 1, &output, NULL);
    offkit_free(output.data);
}

static void try_entries(const uint8_t *data, size_t size)
{
    static const char ptx[] =
        ".version 8.0\n.target sm_80\n.global .u32 counter;\n.entry saxpy() { ret; }\n";
    offkit_wrap_options options = {sizeof options, .bindings_path = path_holding(data, size),
                                   .jobs = 1};
    offkit_output output = {0};
    offkit_file *file;
    require(offkit_open_memory((offkit_bytes){(const uint8_t *)ptx, sizeof ptx - 1}, NULL, &file,
                               NULL) == OFFKIT_OK);
    offkit_wrap(offkit_file_images(file), &options, &output, NULL);
    offkit_free(output.data);
    offkit_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_manifest(data, size);
    try_entries(data, size);
    return 0;
}
