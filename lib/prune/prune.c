#include "host/file.h"
#include "prune/choose.h"

#include <stdlib.h>

const char *offkit_fate_name(offkit_fate fate)
{
    static const char *const names[] = {"dropped",    "loaded",  "linked",
                                        "future",     "filler",  "other-vendor",
                                        "not-chosen", "in-data", "referenced"};
    return (size_t)fate < COUNT_OF(names) ? names[fate] : NULL;
}

offkit_status offkit_prune(const offkit_file *file, const offkit_prune_options *given,
                           offkit_output *output, offkit_pruning **report, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_prune_options options;
    struct audience audience;
    TRY(READ_OPTIONS(&options, given, err));
    TRY(audience_open(&arena, &options, &audience, err));
    if (output || options.in_place || !report)
        return failure(err, OFFKIT_UNSUPPORTED, "only a dry run is possible");
    if (!file->images.count)
        return failure(err, OFFKIT_NO_MATCH, "%s: no device images", file->input->name);
    size_t served_size = options.gpu_count * sizeof(size_t), served = 0;
    offkit_pruning *result =
        calloc(1, sizeof *result + served_size + file->images.count * sizeof(offkit_fate));
    NEED(result);
    offkit_fate *fates = (offkit_fate *)((uint8_t *)(result + 1) + served_size);
    FOR_EACH (container, file->containers) {
        offkit_images images = (*container)->api.images;
        bool is_left = (*container)->in_data && !options.in_data;
        choose_fates(&audience, images, BY_DRIVER, fates);
        if ((*container)->unit == *container && (*container)->layout.version != 1)
            keep_filler(images, fates);
        result->in_data_size += is_left ? (*container)->bytes.size : 0;
        FOR_EACH (image, images) {
            if (is_left)
                fates[(*image)->index] = OFFKIT_FATE_IN_DATA;
            result->dropped_size += fates[(*image)->index] ? 0 : (*image)->stored_size;
        }
    }
    result->fates = fates;
    result->served = memcpy(result + 1, audience.served, served_size);
    result->old_size = file->input->bytes.size;
    result->new_size = result->old_size - MIN_OF(result->dropped_size, result->old_size);
    result->changed = result->dropped_size;
    for (size_t i = 0; i < options.gpu_count; i++)
        served += audience.served[i];
    *report = served ? result : NULL;
    if (served)
        return OFFKIT_OK;
    free(result);
    return invalid(err, "%s: none of its device code is for those GPUs", file->input->name);
}
