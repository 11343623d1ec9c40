/* Which image of each unit a GPU gets, from labels and headers alone. */
#include "analyze/check/answer.h"

#include "container/fatbin.h"
#include "container/select.h"
#include "support/text.h"
#include "target/driver.h"
#include "target/merge.h"

#include <stdlib.h>

/* Bitcode that names no processor, such as a device library, links for any GPU of its vendor. */
static bool is_portable_bitcode(const offkit_image *image, const struct target *gpu)
{
    return image->kind == OFFKIT_KIND_BITCODE && image->triple &&
           offkit_image_target(image) == image->triple &&
           image_target(image).vendor == VENDOR_NONE &&
           device_of(image->triple) ==
               (gpu->vendor == VENDOR_NVIDIA ? DEVICE_NVPTX : DEVICE_AMDGPU);
}

/* The place in the unit of the image that the GPU takes, or SIZE_MAX. */
static size_t choose(const struct trial *trial, const struct unit *unit, const struct target *gpu)
{
    memset(trial->marks, 0, unit->images.count * sizeof *trial->marks);
    choose_for_gpu(unit->images, gpu, trial->marks);
    for (size_t i = 0; i < unit->images.count; i++)
        if (trial->marks[i])
            return i;
    for (size_t i = 0; i < unit->images.count; i++)
        if (is_portable_bitcode(unit->images.items[i], gpu))
            return i;
    return SIZE_MAX;
}

static size_t find_nearest(const struct unit *unit, const struct target *gpu)
{
    size_t best = 0;
    uint64_t best_distance = UINT64_MAX;
    for (size_t i = 0; i < unit->images.count; i++) {
        struct target target = image_target(unit->images.items[i]);
        uint64_t distance = target_distance(gpu, unit->images.items[i]->kind, &target);
        if (distance < best_distance) {
            best = i;
            best_distance = distance;
        }
    }
    return best;
}

/* As far as can be told without decompressing, or touching more than a linked image's header. */
static bool is_relocatable(const offkit_image *image)
{
    const struct payload *payload = &image_of(image)->payload;
    struct identity identity;
    return !payload->codec && load_le16(payload->stored, offsetof(Elf64_Ehdr, e_type)) == ET_REL &&
           image_identify(payload->stored, &identity, NULL) == OFFKIT_OK && !identity.linked;
}

static enum outcome outcome_of(const struct unit *unit, const offkit_image *image)
{
    if (unit->awaits_link)
        return FITS_LINK;
    switch (image->kind) {
    case OFFKIT_KIND_CUBIN:
    case OFFKIT_KIND_AMDGPU:
        return !is_taken_as_linked(unit, image) && is_relocatable(image) ? FITS_LINK : FITS_NATIVE;
    case OFFKIT_KIND_PTX:
    case OFFKIT_KIND_SPIRV: return FITS_JIT;
    case OFFKIT_KIND_BITCODE: return is_for_libomptarget(unit) ? FITS_JIT : FITS_LINK;
    case OFFKIT_KIND_LTOIR: return FITS_LINK;
    default: /* NVIDIA's scrambled entries and newer kinds are for the driver's eyes only. */
        if (image->container->format != OFFKIT_FORMAT_FATBIN)
            return FITS_NOT;
        return image_metadata(image, "ptx_version") ? FITS_JIT : FITS_NATIVE;
    }
}

static offkit_status read_ptx_version(const offkit_image *image, struct fit *fit, offkit_error *err)
{
    if (image->container->format == OFFKIT_FORMAT_FATBIN) {
        char *dot;
        const char *stated = image_metadata(image, "ptx_version");
        fit->ptx_major = stated ? (uint16_t)strtoul(stated, &dot, 10) : 0;
        fit->ptx_minor = stated ? (uint16_t)strtoul(dot + 1, NULL, 10) : 0;
    } else if (image->kind == OFFKIT_KIND_PTX) {
        CLEANUP(payload_reader_free) struct payload_reader reader = {0};
        struct identity identity;
        span bytes;
        TRY(image_read(&reader, image, &bytes, err));
        TRY_IMAGE(image_identify(bytes, &identity, err), image);
        fit->ptx_major = identity.major;
        fit->ptx_minor = identity.minor;
    }
    return OFFKIT_OK;
}

/* The driver does not fall back on another image when it cannot read the one it chose. */
static offkit_status consult_driver(const struct trial *trial, struct fit *fit, offkit_error *err)
{
    const offkit_image *image = trial->check->images.items[fit->image];
    TRY(read_ptx_version(image, fit, err));
    bool is_zstd =
        image->container->format == OFFKIT_FORMAT_FATBIN && image->compression == OFFKIT_CODEC_ZSTD;
    unsigned for_ptx = cuda_for_ptx(fit->ptx_major, fit->ptx_minor);
    unsigned installed = trial->answer->device.cuda;
    fit->needs_cuda = MAX_OF(for_ptx, is_zstd ? CUDA_WITH_ZSTD : 0);
    if (!installed || installed >= fit->needs_cuda)
        return OFFKIT_OK;
    struct arena *arena = &trial->check->scratch;
    const char *cause = for_ptx == fit->needs_cuda
                            ? arena_printf(arena, "PTX %u.%u", fit->ptx_major, fit->ptx_minor)
                            : "zstd compression";
    fit->outcome = FITS_NOT;
    NEED(cause && (fit->obstacle = arena_printf(
                       arena, "the driver is too old: %s needs CUDA %u.%u, and it supports %u.%u",
                       cause, CUDA_PARTS(fit->needs_cuda), CUDA_PARTS(installed))));
    return OFFKIT_OK;
}

static const char *find_obstacle(const struct unit *unit, const offkit_image *image,
                                 enum outcome outcome)
{
    if (image->kind == OFFKIT_KIND_PTX && is_for_libomptarget(unit))
        return "only PTX fits, which libomptarget does not load";
    if (outcome == FITS_LINK && unit->in_linked_host && !unit->awaits_link)
        return "the image for this GPU was never device-linked";
    if (outcome == FITS_NOT)
        return "the image for this GPU is of no kind that a runtime loads";
    if (outcome != FITS_LINK && why_hip_skips(unit, image))
        return why_hip_skips(unit, image);
    const struct payload *payload = &image_of(image)->payload;
    bool is_readable = image->kind == OFFKIT_KIND_AMDGPU && !payload->codec;
    return is_readable ? amdgpu_load_fault(payload->stored) : NULL;
}

static offkit_status fit_unit(const struct trial *trial, const struct unit *unit, struct fit *fit,
                              offkit_error *err)
{
    size_t chosen = choose(trial, unit, &trial->gpu);
    *fit = (struct fit){FITS_NOT, SIZE_MAX};
    if (chosen == SIZE_MAX) {
        if (unit->images.count)
            fit->image = unit->first + find_nearest(unit, &trial->gpu);
        return OFFKIT_OK;
    }
    enum outcome outcome = outcome_of(unit, unit->images.items[chosen]);
    const char *obstacle = find_obstacle(unit, unit->images.items[chosen], outcome);
    if (!obstacle && outcome != FITS_LINK && is_for_libomptarget(unit))
        TRY(consult_libomptarget(trial, unit, unit->images.items[chosen], &obstacle, err));
    *fit = (struct fit){obstacle ? FITS_NOT : outcome, unit->first + chosen, obstacle};
    return fit->outcome <= FITS_JIT ? consult_driver(trial, fit, err) : OFFKIT_OK;
}

/* What it takes for the driver to link a host's relocatable containers again. */
static offkit_status fit_relink(const struct trial *trial, struct fit *whole, offkit_error *err)
{
    *whole = (struct fit){FITS_NOT};
    FOR_EACH (unit, trial->check->units) {
        if (!same_text(unit->container->api.section, FATBIN_RELOCATABLE_SECTION))
            continue;
        struct fit part = trial->fits[unit - trial->check->units.items];
        if (!is_loaded(&part) ||
            trial->check->images.items[part.image]->kind == OFFKIT_KIND_LTOIR) {
            *whole = (struct fit){FITS_NOT};
            return OFFKIT_OK;
        }
        part.outcome = FITS_JIT;
        TRY(consult_driver(trial, &part, err));
        if (part.needs_cuda >= whole->needs_cuda)
            *whole = part;
    }
    return OFFKIT_OK;
}

/* nvcc's device link gives only cubins. Where none fits, the driver compiles the PTX of the
 * relocatable containers and links that, if every one of them has something for the GPU. */
static offkit_status try_relink(struct trial *trial, offkit_error *err)
{
    struct check *check = trial->check;
    const struct unit *units = check->units.items;
    bool is_needed = false;
    for (size_t i = 0; i < check->units.count; i++)
        is_needed |= !units[i].awaits_link && !is_loaded(&trial->fits[i]);
    struct fit relink = {FITS_NOT};
    if (is_needed && check->file->members.count == 1 && units[0].in_linked_host)
        TRY(fit_relink(trial, &relink, err));
    if (!is_loaded(&relink) && !relink.obstacle)
        return OFFKIT_OK;

    wrapper_list wrappers = {0};
    container_run all = {check->file->containers.items, check->file->containers.count};
    bool *is_device_linked = NEW(&check->scratch, bool, all.count);
    NEED(is_device_linked);
    TRY_AT(wrappers_of_member(&check->scratch, units[0].member, all, &wrappers, err), "%s",
           member_place(check->file, units[0].member).text);
    FOR_EACH (wrapper, wrappers) {
        if (!wrapper->fault && wrapper->is_device_linked)
            is_device_linked[wrapper->container->api.index] = true;
    }
    for (size_t i = 0; i < check->units.count; i++) {
        struct fit *fit = &trial->fits[i];
        if (is_loaded(fit) || fit->obstacle || !is_device_linked[units[i].container->api.index])
            continue;
        relink.image = fit->image; /* it has the same kernels */
        *fit = relink;
        trial->relinks |= is_loaded(fit);
    }
    return OFFKIT_OK;
}

/* Link input that a linked file still carries says nothing of what it runs, unless that is all. */
static void set_spares_aside(struct trial *trial)
{
    const struct check *check = trial->check;
    bool has_others = false;
    FOR_EACH (unit, check->units)
        has_others |= !unit->awaits_link;
    for (size_t i = 0; has_others && i < check->units.count; i++)
        if (check->units.items[i].in_linked_host && check->units.items[i].awaits_link)
            trial->fits[i].outcome = FITS_SPARE;
}

static enum setting opposite(enum setting setting)
{
    return setting == SETTING_ON ? SETTING_OFF : SETTING_ON;
}

/* A GPU named without a setting may have either; the code may not serve both. */
static const char *unit_condition(const struct trial *trial, const struct unit *unit,
                                  const offkit_image *loaded)
{
    struct target code, other_xnack = trial->gpu, other_sramecc = trial->gpu;
    target_parse(loaded->arch, &code);
    other_xnack.xnack = opposite(code.xnack);
    other_sramecc.sramecc = opposite(code.sramecc);
    if (code.xnack && !trial->gpu.xnack && choose(trial, unit, &other_xnack) == SIZE_MAX)
        return code.xnack == SETTING_ON ? "xnack+" : "xnack-";
    if (code.sramecc && !trial->gpu.sramecc && choose(trial, unit, &other_sramecc) == SIZE_MAX)
        return code.sramecc == SETTING_ON ? "sramecc+" : "sramecc-";
    return NULL;
}

const char *find_condition(const struct trial *trial)
{
    const struct check *check = trial->check;
    const char *condition = NULL;
    for (size_t i = 0; !condition && trial->gpu.vendor == VENDOR_AMD && i < check->units.count; i++)
        if (is_loaded(&trial->fits[i]))
            condition = unit_condition(trial, &check->units.items[i],
                                       check->images.items[trial->fits[i].image]);
    return condition;
}

offkit_status fit_units(struct trial *trial, offkit_error *err)
{
    struct check *check = trial->check;
    NEED(trial->marks = NEW(&check->scratch, bool, check->images.count));
    NEED(trial->fits = NEW(&check->scratch, struct fit, check->units.count));
    for (size_t i = 0; i < check->units.count; i++)
        TRY(fit_unit(trial, &check->units.items[i], &trial->fits[i], err));
    TRY(try_relink(trial, err));
    set_spares_aside(trial);
    return OFFKIT_OK;
}

static bool loads_all(const struct trial *trial, const struct target *gpu)
{
    const struct check *check = trial->check;
    for (size_t i = 0; i < check->units.count; i++)
        if (trial->fits[i].outcome != FITS_SPARE && check->units.items[i].images.count &&
            choose(trial, &check->units.items[i], gpu) == SIZE_MAX)
            return false;
    return true;
}

/* If there is such a GPU, then some image names one. */
bool one_gpu_loads_all(const struct trial *trial)
{
    enum { MOST_TRIED = 64 };
    const char *tried[MOST_TRIED];
    size_t count = 0;
    FOR_EACH (image, trial->check->images) {
        const char *name = offkit_image_target(*image);
        struct target gpu;
        size_t i = 0;
        while (i < count && !same_text(tried[i], name))
            i++;
        if (i < count || count == MOST_TRIED || !target_parse(name, &gpu))
            continue;
        tried[count++] = name;
        if (loads_all(trial, &gpu))
            return true;
    }
    return false;
}
