#include "analyze/files.h"

#include "host/coff.h"

#include <stdlib.h>

bool file_is_unsearchable(const offkit_file *file)
{
    if (file->problems.count != 1 || file->problems.items[0].status != OFFKIT_UNSUPPORTED ||
        file->members.count != 1)
        return false;
    const struct member *member = file->members.items[0];
    /* Bitcode and MLIR are hosts only if they have device code, which a missing module hides. */
    bool has_hidden_code = member->is_foreign && !coff_is(member->bytes);
    return !member->is_host && !has_hidden_code && !container_format_of(member->bytes);
}

offkit_status read_selector(const offkit_selector *given, unsigned jobs, offkit_selector *selector,
                            offkit_error *err)
{
    TRY(READ_OPTIONS(selector, given, err));
    selector->size = sizeof *selector;
    selector->jobs = jobs;
    return OFFKIT_OK;
}

offkit_status select_in_arena(struct arena *arena, offkit_images images,
                              const offkit_selector *selector, offkit_images *selected,
                              offkit_error *err)
{
    TRY(offkit_select(images, selector, selected, err));
    NEED(arena_defer(arena, free, (void *)selected->items));
    return OFFKIT_OK;
}
