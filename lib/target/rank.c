/* Which image a GPU's runtime loads, and why not another. docs/targets.md gives the rules. */
#include "target/target.h"

#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rank is a tier, and then a preference within the tier. */
enum tier { TIER_NONE, TIER_UNLINKED, TIER_JIT, TIER_GENERIC, TIER_NATIVE };
enum { TIER_STEP = 1 << 16 };

/* CUDA 13 renamed sm_101. */
static uint32_t current_sm(const struct target *target)
{
    return target->sm == 101 ? 110 : target->sm;
}

/* These embedded GPUs share machine code with no other. */
static bool stands_alone(uint32_t sm)
{
    return sm == 32 || sm == 53 || sm == 62 || sm == 72 || sm == 87 || sm == 88;
}

static bool nvidia_runs(const struct target *gpu, bool portable, const struct target *image)
{
    uint32_t device = current_sm(gpu), code = current_sm(image);
    if (portable && !image->suffix)
        return image->sm <= device;
    if (code >= device || image->suffix == 'a')
        return code == device;
    return code / 10 == device / 10 && !stands_alone(code) && !stands_alone(device);
}

static unsigned nvidia_rank(const struct target *gpu, offkit_kind kind, const struct target *image)
{
    bool native = kind == OFFKIT_KIND_CUBIN || kind == OFFKIT_KIND_FATBIN;
    bool portable =
        kind == OFFKIT_KIND_PTX || kind == OFFKIT_KIND_LTOIR || kind == OFFKIT_KIND_BITCODE;
    if (!nvidia_runs(gpu, portable, image))
        return 0;
    enum tier tier = native ? TIER_NATIVE : kind == OFFKIT_KIND_PTX ? TIER_JIT : TIER_UNLINKED;
    unsigned specificity = image->suffix == 'a' ? 2 : image->suffix == 'f';
    uint32_t sm = current_sm(image) <= current_sm(gpu) ? current_sm(image) : image->sm;
    return tier * TIER_STEP + sm * 3 + specificity;
}

bool target_is_generic(const struct target *target)
{
    return ends_with(target->processor, "-generic");
}

static bool in_family(const char *processor, const char *generic)
{
    static const struct {
        const char *generic, *members[10];
    } families[] = {
        {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}},
        {"gfx9-4-generic", {"gfx942", "gfx950"}},
        {"gfx10-1-generic", {"gfx1010", "gfx1011", "gfx1012", "gfx1013"}},
        {"gfx10-3-generic",
         {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"}},
        {"gfx11-generic",
         {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153",
          "gfx1154"}},
        {"gfx11-7-generic", {"gfx1170", "gfx1171", "gfx1172"}},
        {"gfx12-generic", {"gfx1200", "gfx1201"}},
        {"gfx12-5-generic", {"gfx1250", "gfx1251"}},
        {"gfx13-generic", {"gfx1310"}},
    };
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (same_text(generic, families[i].generic))
            for (const char *const *member = families[i].members; *member; member++)
                if (same_text(processor, *member))
                    return true;
    return false;
}

static bool setting_agrees(enum setting a, enum setting b)
{
    return a == SETTING_ANY || b == SETTING_ANY || a == b;
}

static bool settings_agree(const struct target *a, const struct target *b)
{
    return setting_agrees(a->xnack, b->xnack) && setting_agrees(a->sramecc, b->sramecc);
}

/* HIP takes the first image that fits, not the most specific, so a tier has no order inside. */
static enum tier amd_tier(const struct target *gpu, offkit_kind kind, const struct target *image)
{
    bool exact = same_text(gpu->processor, image->processor);
    if (same_text(image->processor, AMD_SPIRV))
        return kind == OFFKIT_KIND_SPIRV || kind == OFFKIT_KIND_BUNDLE ? TIER_JIT : TIER_UNLINKED;
    if (!settings_agree(gpu, image) || !(exact || in_family(gpu->processor, image->processor)))
        return TIER_NONE;
    if (kind != OFFKIT_KIND_AMDGPU && kind != OFFKIT_KIND_BUNDLE)
        return TIER_UNLINKED;
    return exact ? TIER_NATIVE : TIER_GENERIC;
}

unsigned target_rank(const struct target *gpu, offkit_kind kind, const struct target *image)
{
    if (gpu->vendor == VENDOR_NONE || gpu->vendor != image->vendor)
        return 0;
    return gpu->vendor == VENDOR_NVIDIA ? nvidia_rank(gpu, kind, image)
                                        : amd_tier(gpu, kind, image) * TIER_STEP;
}

bool target_overlaps(const struct target *a, const struct target *b)
{
    return a->vendor != VENDOR_NONE && a->vendor == b->vendor && current_sm(a) == current_sm(b) &&
           same_text(a->processor, b->processor) && settings_agree(a, b);
}

bool target_refines(const struct target *a, const struct target *b)
{
    return a->vendor == VENDOR_NVIDIA ? a->sm > b->sm && a->sm / 10 == b->sm / 10
                                      : in_family(a->processor, b->processor);
}

/* gfx90a is 0x90a and gfx1030 is 0x1030, so all but the last two digits are the generation. */
static uint32_t amd_version(const struct target *target)
{
    char *end;
    uint32_t number = (uint32_t)strtoul(target->processor + strlen("gfx"), &end, 16);
    if (!target_is_generic(target))
        return number;
    return number << 8 | (uint32_t)strtoul(end + 1, NULL, 10) << 4; /* gfx10-3-generic */
}

static uint32_t version_distance(const struct target *gpu, const struct target *image)
{
    enum { OTHER_GENERATION = 1 << 20 };
    if (gpu->vendor != image->vendor)
        return UINT32_MAX;
    bool is_nvidia = gpu->vendor == VENDOR_NVIDIA;
    uint32_t device = is_nvidia ? current_sm(gpu) : amd_version(gpu);
    uint32_t code = is_nvidia ? current_sm(image) : amd_version(image);
    uint32_t generation = is_nvidia ? 10 : 0x100;
    /* At equal distances, older code is the nearer. */
    uint32_t steps = code > device ? 2 * (code - device) + 1 : 2 * (device - code);
    return steps + (code / generation == device / generation ? 0 : OTHER_GENERATION);
}

uint64_t target_distance(const struct target *gpu, offkit_kind kind, const struct target *image)
{
    bool is_machine_code = kind == OFFKIT_KIND_CUBIN || kind == OFFKIT_KIND_AMDGPU;
    return 2 * (uint64_t)version_distance(gpu, image) + !is_machine_code;
}

static struct refusal nvidia_refusal(const struct target *gpu, const struct target *image)
{
    struct refusal refusal;
    offkit_gpu name = target_name(image);
    uint32_t device = current_sm(gpu), code = current_sm(image);
    if (image->suffix == 'a')
        return REFUSE("%s runs only on sm_%" PRIu32, name.name, image->sm);
    if (code > device)
        return REFUSE("%s is newer than the GPU", name.name);
    if (image->suffix == 'f')
        return REFUSE("%s runs only on the sm_%" PRIu32 "x family", name.name, code / 10);
    if (code / 10 == device / 10 || stands_alone(code))
        return REFUSE("sm_%" PRIu32 " shares cubins with no other GPU, and no PTX fits",
                      stands_alone(code) ? code : device);
    return REFUSE("%s cubins run only on sm_%" PRIu32 "x, and no PTX fits", name.name, code / 10);
}

static struct refusal amd_refusal(const struct target *gpu, const struct target *image)
{
    struct refusal refusal;
    offkit_gpu name = target_name(image);
    if (same_text(gpu->processor, image->processor) ||
        in_family(gpu->processor, image->processor)) {
        bool by_xnack = !setting_agrees(gpu->xnack, image->xnack);
        return REFUSE("has %s, the GPU is %s%c", name.name, by_xnack ? "xnack" : "sramecc",
                      (by_xnack ? gpu->xnack : gpu->sramecc) == SETTING_ON ? '+' : '-');
    }
    if (target_is_generic(image))
        return REFUSE("%s does not cover %s", image->processor, gpu->processor);
    return REFUSE("%s code runs on no other processor", image->processor);
}

struct refusal target_refusal(const struct target *gpu, const struct target *image)
{
    return gpu->vendor == VENDOR_NVIDIA ? nvidia_refusal(gpu, image) : amd_refusal(gpu, image);
}
