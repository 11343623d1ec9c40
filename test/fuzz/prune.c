/* Any bytes as a file to prune. The result must open, hold the images that were kept, and not grow
 * when it is pruned again. */
#include <offkit/prune.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const offkit_open_options how = {sizeof how, .jobs = 1};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void compare_images(offkit_images before, const offkit_fate *fates, offkit_images after)
{
    size_t next = 0;
    for (size_t i = 0; i < before.count; i++) {
        /* A change of pointers can make or unmake what only looks like a container. */
        if (fates[i] == OFFKIT_FATE_IN_DATA ||
            before.items[i]->container->format == OFFKIT_FORMAT_NONE)
            return;
        if (fates[i] == OFFKIT_FATE_DROPPED)
            continue;
        require(next < after.count);
        const offkit_image *old = before.items[i], *new = after.items[next++];
        require(old->runtime == new->runtime &&
                strcmp(old->arch ? old->arch : "", new->arch ? new->arch : "") == 0);
    }
}

static void check_result(const offkit_file *file, const offkit_prune_options *options,
                         const offkit_pruning *report, offkit_bytes result)
{
    offkit_file *pruned;
    offkit_pruning *again;
    require(report->new_size == result.size);
    require(offkit_open_memory(result, &how, &pruned, NULL) == OFFKIT_OK);
    compare_images(offkit_file_images(file), report->fates, offkit_file_images(pruned));
    if (offkit_prune(pruned, options, NULL, &again, NULL) == OFFKIT_OK)
        require(again->new_size <= result.size);
    offkit_free(again);
    offkit_close(pruned);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const gpus[] = {"sm_86", "gfx90a:xnack-"};
    offkit_prune_options options = {sizeof options, gpus, 2, .keep_ptx = size % 3 == 0, .jobs = 1};
    offkit_output output = {0};
    offkit_pruning *report;
    offkit_file *file;
    options.in_data = size % 5 == 0;
    options.compression.codec = size % 7 == 0 ? OFFKIT_CODEC_ZSTD : OFFKIT_CODEC_NONE;
    if (offkit_open_memory((offkit_bytes){data, size}, &how, &file, NULL))
        return 0;
    if (offkit_prune(file, &options, &output, &report, NULL) == OFFKIT_OK)
        check_result(file, &options, report, (offkit_bytes){output.data, output.size});
    offkit_free(output.data);
    offkit_free(report);
    offkit_close(file);
    return 0;
}
