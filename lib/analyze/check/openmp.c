/* libomptarget does not look for the best image, so having one that fits is not enough. */
#include "analyze/check/answer.h"

#include "container/select.h"
#include "target/openmp.h"

/* Empty if the image is compressed, or the host does not say which release it needs. */
static struct refusal why_unread(const struct unit *unit, const offkit_image *image)
{
    const struct payload *payload = &image_of(image)->payload;
    struct target target = image_target(image);
    struct identity identity;
    if (!unit->libomptarget || payload->codec || image_identify(payload->stored, &identity, NULL))
        return (struct refusal){""};
    return libomptarget_refusal(unit->libomptarget, identity.kind, &target, abi_version(&identity));
}

static bool seems_to_fit(const struct target *gpu, const offkit_image *image)
{
    struct target target = image_target(image);
    if (image->kind == OFFKIT_KIND_CUBIN)
        return fits_by_numbers(gpu, &target);
    return image->kind != OFFKIT_KIND_PTX && target_rank(gpu, image->kind, &target);
}

static const offkit_image *find_taken(const struct unit *unit, const struct target *gpu)
{
    bool from_end = unit->libomptarget && libomptarget_takes_last(unit->libomptarget);
    for (size_t i = 0, count = unit->images.count; i < count; i++) {
        const offkit_image *image = unit->images.items[from_end ? count - 1 - i : i];
        if (seems_to_fit(gpu, image) && !*why_unread(unit, image).text)
            return image;
    }
    return NULL;
}

offkit_status consult_libomptarget(const struct trial *trial, const struct unit *unit,
                                   const offkit_image *best, const char **obstacle,
                                   offkit_error *err)
{
    struct arena *arena = &trial->check->scratch;
    const offkit_image *taken = find_taken(unit, &trial->gpu);
    struct target target = image_target(taken ? taken : best);
    if (taken && target_rank(&trial->gpu, taken->kind, &target))
        return OFFKIT_OK;
    struct refusal unread = why_unread(unit, best);
    offkit_gpu name = target_name(&target);
    NEED(*obstacle =
             taken ? arena_printf(arena, "libomptarget takes %s, which does not run there, over %s",
                                  name.name, shown_target(best))
             : *unread.text
                 ? arena_strdup(arena, unread.text)
                 : arena_printf(arena, "libomptarget does not know that %s fits", name.name));
    return OFFKIT_OK;
}
