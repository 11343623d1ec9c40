/* Any bytes as a file to check, for wholeness and for some GPUs. */
#include <offkit/check.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_answer(const offkit_answer *answer)
{
    size_t missing = 0, loaded = answer->native + answer->jit + answer->link;
    for (size_t i = 0; i < answer->gap_count; i++) {
        const offkit_gap *gap = &answer->gaps[i];
        require(gap->containers && strlen(gap->reason));
        for (size_t j = 0; j < gap->kernels.count; j++)
            require(strlen(gap->kernels.items[j]) < SIZE_MAX / 2);
        missing += gap->containers;
    }
    require(missing == answer->missing && *answer->reason && !strchr(answer->reason, '\n'));
    switch (answer->verdict) {
    case OFFKIT_VERDICT_UNKNOWN: break;
    case OFFKIT_VERDICT_NONE: require(!missing && !loaded); break;
    case OFFKIT_VERDICT_NO: require(missing); break;
    case OFFKIT_VERDICT_PARTIAL: require(missing && loaded); break;
    default: require(!missing && loaded);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const offkit_device devices[] = {
        {{"sm_80"}}, {{"sm_90"}, 12020}, {{"sm_120"}}, {{"gfx90a"}}, {{"gfx1030"}}};
    offkit_open_options how = {sizeof how, .jobs = 1, .keep_going = true};
    offkit_file *file;
    if (offkit_open_memory((offkit_bytes){data, size}, &how, &file, NULL))
        return 0;
    offkit_check_options options = {sizeof options, .jobs = 1};
    offkit_report *whole, *runs;
    offkit_check(file, &options, &whole, NULL);
    options.devices = (offkit_devices){devices, sizeof devices / sizeof *devices};
    offkit_check(file, &options, &runs, NULL);
    offkit_close(file); /* reports outlive it */
    for (size_t i = 0; whole && i < whole->finding_count; i++)
        require(!strchr(whole->findings[i].message, '\n'));
    for (size_t i = 0; runs && i < runs->answer_count; i++)
        check_answer(&runs->answers[i]);
    offkit_report_free(whole);
    offkit_report_free(runs);
    return 0;
}
