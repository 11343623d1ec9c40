#include "target/merge.h"

#include "support/text.h"

enum { MOST_TARGETS = 256 };

offkit_status link_target_of(struct arena *arena, const char *triple, const char *arch,
                             struct link_target *target, offkit_error *err)
{
    struct target gpu;
    if (same_text(arch, "") || same_text(arch, "generic"))
        arch = NULL;
    if (arch ? target_parse(arch, &gpu) : triple_processor(triple, &gpu))
        NEED(arch = arena_strdup(arena, target_name(&gpu).name));
    *target = (struct link_target){device_of(triple), triple, arch};
    return OFFKIT_OK;
}

/* The least demanding target that accepts the code of both. False if there is none. */
static bool merge_targets(const struct link_target *a, const struct link_target *b, offkit_gpu *gpu,
                          const char **arch)
{
    struct target first, second;
    *arch = a->arch ? a->arch : b->arch;
    if (triple_contradicts(a->triple, b->triple))
        return false;
    if (!a->arch || !b->arch || same_text(a->arch, b->arch))
        return true;
    if (a->device != DEVICE_AMDGPU || !target_parse(a->arch, &first) ||
        !target_parse(b->arch, &second) || !target_overlaps(&first, &second))
        return false;
    first.xnack = MAX_OF(first.xnack, second.xnack);
    first.sramecc = MAX_OF(first.sramecc, second.sramecc);
    *gpu = target_name(&first);
    *arch = gpu->name;
    return true;
}

bool target_accepts(const struct link_target *image, const struct link_target *code)
{
    offkit_gpu gpu;
    const char *arch;
    return merge_targets(image, code, &gpu, &arch) && same_text(arch, image->arch);
}

offkit_status targets_add(struct arena *arena, target_list *targets, struct link_target target,
                          offkit_error *err)
{
    FOR_EACH (known, *targets) {
        if (same_text(known->arch, target.arch) &&
            !triple_contradicts(known->triple, target.triple))
            return OFFKIT_OK;
    }
    if (targets->count == MOST_TARGETS)
        return failure(err, OFFKIT_LIMIT, "more than %d targets", MOST_TARGETS);
    NEED(!target.arch || (target.arch = arena_strdup(arena, target.arch)));
    NEED(PUSH(arena, targets, target));
    return OFFKIT_OK;
}

static bool is_superseded(const target_list *targets, const struct link_target *target)
{
    FOR_EACH (other, *targets) {
        if (other != target && target_accepts(other, target))
            return true;
    }
    return false;
}

offkit_status targets_merge(struct arena *arena, target_list *targets, offkit_error *err)
{
    target_list kept = {0};
    for (size_t i = 0; i < targets->count; i++) {
        for (size_t j = 0; j < i; j++) {
            struct link_target merged = targets->items[i];
            offkit_gpu gpu;
            if (merge_targets(&targets->items[i], &targets->items[j], &gpu, &merged.arch))
                TRY(targets_add(arena, targets, merged, err));
        }
    }
    FOR_EACH (target, *targets)
        NEED(is_superseded(targets, target) || PUSH(arena, &kept, *target));
    *targets = kept;
    return OFFKIT_OK;
}
