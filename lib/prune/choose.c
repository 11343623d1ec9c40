/* Dropping an image that a GPU would have loaded is the one mistake that matters here. So where a
 * runtime's preference is in doubt, every candidate stays. */
#include "prune/choose.h"

#include "support/text.h"
#include "target/openmp.h"

/* A GPU with nothing left open: `gfx90a` stands for four of these. */
struct device {
    struct target target;
    size_t gpu; /* its place in the options */
};

static bool needs_link(offkit_kind kind)
{
    return kind == OFFKIT_KIND_LTOIR || kind == OFFKIT_KIND_BITCODE;
}

bool is_gpu_code(const offkit_image *image)
{
    offkit_kind kind = image->kind;
    bool is_known = kind == OFFKIT_KIND_CUBIN || kind == OFFKIT_KIND_PTX ||
                    kind == OFFKIT_KIND_AMDGPU || kind == OFFKIT_KIND_SPIRV || needs_link(kind);
    return is_known && image_target(image).vendor != VENDOR_NONE;
}

static bool allows(enum setting named, enum setting actual)
{
    return named == SETTING_ANY || named == actual;
}

static bool add_devices(struct arena *arena, struct audience *audience, struct target named,
                        size_t gpu)
{
    if (named.vendor != VENDOR_AMD)
        return PUSH(arena, &audience->devices, (struct device){named, gpu});
    for (unsigned bits = 0; bits < 4; bits++) {
        struct target actual = named;
        actual.xnack = bits & 1 ? SETTING_ON : SETTING_OFF;
        actual.sramecc = bits & 2 ? SETTING_ON : SETTING_OFF;
        if (allows(named.xnack, actual.xnack) && allows(named.sramecc, actual.sramecc) &&
            !PUSH(arena, &audience->devices, (struct device){actual, gpu}))
            return false;
    }
    return true;
}

offkit_status audience_open(struct arena *arena, const offkit_prune_options *options,
                            struct audience *audience, offkit_error *err)
{
    *audience = (struct audience){.keep_ptx = options->keep_ptx};
    if (!options->gpu_count)
        return invalid(err, "no GPU is named; say which to keep code for");
    NEED(audience->served = NEW(arena, size_t, options->gpu_count));
    for (size_t i = 0; i < options->gpu_count; i++) {
        struct target named;
        TRY(parse_gpu(options->gpus[i], &named, err));
        NEED(add_devices(arena, audience, named, i));
    }
    return OFFKIT_OK;
}

struct choice {
    const struct target *gpu;
    offkit_images images;
    offkit_fate *fates;
};

static void keep(const struct choice *choice, const offkit_image *image, offkit_fate fate)
{
    offkit_fate *kept = &choice->fates[image->index];
    if (*kept == OFFKIT_FATE_DROPPED || *kept == OFFKIT_FATE_FUTURE)
        *kept = fate;
}

/* Only nvlink has been seen to prefer sm_90a to sm_90, so here they rank alike. */
static unsigned rank_of(const struct target *gpu, const offkit_image *image)
{
    struct target target = image_target(image);
    if (!is_gpu_code(image) || !target_rank(gpu, image->kind, &target))
        return 0;
    target.suffix = 0;
    return target_rank(gpu, image->kind, &target);
}

/* Images compete only with those for the same runtime. Link input is apart from what is loadable,
 * and so is what some release of HIP skips. */
enum { CONTESTS = 4 * (OFFKIT_RUNTIME_SYCL + 1) };

static unsigned contest_of(const offkit_image *image)
{
    return 4 * image->runtime + 2 * needs_link(image->kind) + !!image_of(image)->why_hip_skips;
}

/* HIP does not find a family's code for every member, and then it compiles the SPIR-V. */
static bool is_fallback(const offkit_image *image, const offkit_image *best)
{
    struct target target = image_target(best);
    return image->kind == OFFKIT_KIND_SPIRV && target_is_generic(&target);
}

/* By NVIDIA's documents Orin runs only its own cubins, but CUDA 13 is reported to load these. */
static bool may_suit_orin(const struct target *gpu, const offkit_image *image,
                          const offkit_image *best)
{
    return gpu->sm == 87 && image->kind == OFFKIT_KIND_CUBIN && image_target(image).sm == 80 &&
           (!best || best->kind != OFFKIT_KIND_CUBIN);
}

/* Keeps the best image of each contest, with all its equals. */
static bool keep_best(const struct choice *choice)
{
    struct winner {
        const offkit_image *image;
        unsigned rank;
    } winners[CONTESTS] = {0};
    bool found = false;
    FOR_EACH (image, choice->images) {
        struct winner *best = &winners[contest_of(*image)];
        unsigned rank = rank_of(choice->gpu, *image);
        if (rank > best->rank)
            *best = (struct winner){*image, rank};
        found |= rank > 0;
    }
    FOR_EACH (image, choice->images) {
        const struct winner *best = &winners[contest_of(*image)];
        unsigned rank = rank_of(choice->gpu, *image);
        if (rank ? rank == best->rank || is_fallback(*image, best->image)
                 : may_suit_orin(choice->gpu, *image, best->image))
            keep(choice, *image,
                 needs_link((*image)->kind) ? OFFKIT_FATE_LINKED : OFFKIT_FATE_LOADED);
    }
    return found;
}

/* libomptarget compiles any bitcode of the right vendor, and judges a cubin by its numbers. */
static bool libomptarget_may_take(const struct target *gpu, const offkit_image *image)
{
    struct target target = image_target(image);
    if (image->kind == OFFKIT_KIND_BITCODE)
        return target.vendor == gpu->vendor;
    return rank_of(gpu, image) ||
           (image->kind == OFFKIT_KIND_CUBIN && fits_by_numbers(gpu, &target));
}

/* Whether it takes PTX, bitcode or a family's code depends on its release, so the search goes on
 * to an image that every release takes. */
static bool keep_first(const struct choice *choice)
{
    bool found = false;
    FOR_EACH (image, choice->images) {
        if (!libomptarget_may_take(choice->gpu, *image))
            continue;
        keep(choice, *image, OFFKIT_FATE_LOADED);
        found = true;
        offkit_kind kind = (*image)->kind;
        if ((kind == OFFKIT_KIND_CUBIN || kind == OFFKIT_KIND_AMDGPU) &&
            rank_of(choice->gpu, *image) &&
            same_text(image_target(*image).processor, choice->gpu->processor))
            break;
    }
    return found;
}

/* Another object of the link may have only the older arch, and then that image needs this one. */
static bool keep_all_that_fit(const struct choice *choice)
{
    bool found = false;
    FOR_EACH (image, choice->images) {
        struct target target = image_target(*image);
        bool becomes_cubin = (*image)->kind == OFFKIT_KIND_BITCODE;
        if (rank_of(choice->gpu, *image) &&
            (!becomes_cubin || target_rank(choice->gpu, OFFKIT_KIND_CUBIN, &target))) {
            keep(choice, *image, OFFKIT_FATE_LINKED);
            found = true;
        }
    }
    return found;
}

/* What a newer GPU would compile: the nearest portable PTX, and any above it. */
static void keep_future(const struct choice *choice)
{
    uint32_t nearest = 0;
    FOR_EACH (image, choice->images) {
        struct target target = image_target(*image);
        if ((*image)->kind == OFFKIT_KIND_PTX && !target.suffix && rank_of(choice->gpu, *image))
            nearest = MAX_OF(nearest, target.sm);
    }
    FOR_EACH (image, choice->images) {
        struct target target = image_target(*image);
        bool is_portable = target.suffix ? target.suffix == 'f' && rank_of(choice->gpu, *image)
                                         : target.sm >= nearest;
        if (((*image)->kind == OFFKIT_KIND_PTX || (*image)->kind == OFFKIT_KIND_SPIRV) &&
            target.vendor == choice->gpu->vendor && is_portable)
            keep(choice, *image, OFFKIT_FATE_FUTURE);
    }
}

static bool keep_for_device(const struct choice *choice, enum chooser chooser)
{
    if (chooser == BY_DRIVER)
        return keep_best(choice);
    if (chooser == BY_LINKER)
        return keep_all_that_fit(choice);
    /* Old releases take the last that fits, and the best can stand in for that. */
    keep_best(choice);
    return keep_first(choice);
}

static bool has_named_vendor(const struct audience *audience, offkit_images images)
{
    FOR_EACH (image, images) {
        enum vendor vendor = image_target(*image).vendor;
        FOR_EACH (device, audience->devices) {
            if (device->target.vendor == vendor)
                return true;
        }
    }
    return false;
}

void choose_fates(struct audience *audience, offkit_images images, enum chooser chooser,
                  offkit_fate *fates)
{
    offkit_fate unwanted =
        has_named_vendor(audience, images) ? OFFKIT_FATE_DROPPED : OFFKIT_FATE_OTHER_VENDOR;
    FOR_EACH (image, images)
        fates[(*image)->index] = is_gpu_code(*image) ? unwanted : OFFKIT_FATE_NOT_CHOSEN;
    size_t counted = SIZE_MAX;
    FOR_EACH (device, audience->devices) {
        struct choice choice = {&device->target, images, fates};
        if (keep_for_device(&choice, chooser) && counted != device->gpu)
            audience->served[counted = device->gpu]++;
        if (audience->keep_ptx)
            keep_future(&choice);
    }
}

/* Link input comes last, since a runtime cannot be given only that. */
static uint64_t filler_order(const struct audience *audience, const offkit_image *image)
{
    struct target target = image_target(image);
    uint64_t nearest = UINT64_MAX;
    FOR_EACH (device, audience->devices)
        nearest = MIN_OF(nearest, target_distance(&device->target, image->kind, &target));
    return (uint64_t)needs_link(image->kind) << 63 | nearest;
}

/* A real image, and not one made up: runtimes are known to accept it, and fail on it as they did
 * before. It is the one by which a check names what is missing; others may have fewer kernels. */
void keep_filler(const struct audience *audience, offkit_images images, offkit_fate *fates)
{
    const offkit_image *best = NULL;
    FOR_EACH (image, images) {
        if (fates[(*image)->index] != OFFKIT_FATE_DROPPED)
            return;
        if (!best || filler_order(audience, *image) < filler_order(audience, best))
            best = *image;
    }
    if (best)
        fates[best->index] = OFFKIT_FATE_FILLER;
}
