/* Which of a file's images are alternatives to one another, and who picks among them.
 *
 * For a fatbin or a bundle that is the container. An offload binary may hold a single image, so
 * there it is a descriptor, or all that one object offers to the device link. */
#include "prune/plan.h"

#include "container/fatbin.h"
#include "support/text.h"

static void choose_one_of(struct plan *plan, offkit_images images, enum chooser chooser)
{
    choose_fates(&plan->audience, images, chooser, plan->fates);
    keep_filler(&plan->audience, images, plan->fates);
}

static bool all_are_linked(offkit_images images)
{
    FOR_EACH (image, images) {
        const struct payload *payload = &image_of(*image)->payload;
        struct identity identity;
        if (is_gpu_code(*image) && !payload->codec &&
            (image_identify(payload->stored, &identity, NULL) || !identity.linked))
            return false;
    }
    return true;
}

/* Takes the offload binaries from `*next` on that belong together. In a bare file, `unit` is the
 * only sign of that. */
static offkit_images take_run(const struct plan *plan, const struct host *host,
                              const struct site *site, size_t *next)
{
    const struct container *first = site->pieces.items[*next].container;
    offkit_images run = {0};
    for (; *next < site->pieces.count; ++*next) {
        const struct container *container = site->pieces.items[*next].container;
        offkit_images images = container->api.images;
        if (container->api.format != OFFKIT_FORMAT_OFFLOAD ||
            (!host->member->is_host && container->unit != first->unit))
            break;
        if (!run.count && images.count)
            run.items = plan->file->images.items + images.items[0]->index;
        run.count += images.count;
    }
    return run;
}

/* What awaits a device link gets no filler, which would add its arch to that link. */
static void choose_among_unloaded(struct plan *plan, const struct host *host,
                                  const struct site *site)
{
    for (size_t next = 0; next < site->pieces.count;) {
        if (site->pieces.items[next].container->api.format != OFFKIT_FORMAT_OFFLOAD) {
            next++;
            continue;
        }
        offkit_images run = take_run(plan, host, site, &next);
        if (!host->member->is_host && all_are_linked(run))
            choose_one_of(plan, run, BY_DRIVER);
        else
            choose_fates(&plan->audience, run, BY_LINKER, plan->fates);
    }
}

/* An index lists a fatbin's other entries, in a form that is not known. */
static bool has_index(const struct container *container)
{
    FOR_EACH (image, container->api.images) {
        if (container->api.format == OFFKIT_FORMAT_FATBIN &&
            same_text(image_metadata(*image, "kind_number"), "32"))
            return true;
    }
    return false;
}

static void choose_in_container(struct plan *plan, struct piece *piece)
{
    const struct container *container = piece->container;
    bool is_left = container->in_data && !plan->options->in_data;
    if (is_left || has_index(container))
        piece->freedom = FROZEN;
    if (container->api.format != OFFKIT_FORMAT_OFFLOAD)
        choose_one_of(plan, container->api.images,
                      container->layout.form == FORM_BINARY ? BY_DRIVER : BY_LINKER);
    else if (piece->freedom == FROZEN && !piece->is_described)
        choose_fates(&plan->audience, container->api.images, BY_LINKER, plan->fates);
    FOR_EACH (image, container->api.images) {
        offkit_fate *fate = &plan->fates[(*image)->index];
        if (is_left)
            *fate = OFFKIT_FATE_IN_DATA;
        else if (piece->freedom == FROZEN && *fate == OFFKIT_FATE_DROPPED)
            *fate = OFFKIT_FATE_REFERENCED;
        else if (*fate == OFFKIT_FATE_LOADED &&
                 same_text(container->api.section, FATBIN_RELOCATABLE_SECTION))
            *fate = OFFKIT_FATE_LINKED;
    }
}

void choose_all(struct plan *plan)
{
    const offkit_file *file = plan->file;
    for (size_t i = 0; i < file->images.count; i++)
        plan->fates[i] = OFFKIT_FATE_NOT_CHOSEN;
    for (const struct host *host = plan->hosts; host < plan->hosts + file->members.count; host++) {
        FOR_EACH (descriptor, host->descriptors)
            choose_one_of(plan, descriptor->images, BY_LIBOMPTARGET);
        FOR_EACH (site, host->sites) {
            if (!site->is_loaded)
                choose_among_unloaded(plan, host, site);
        }
    }
    for (size_t i = 0; i < file->containers.count; i++)
        choose_in_container(plan, &plan->pieces[i]);
}
