/* The names of GPUs.
 *
 * NVIDIA numbers a GPU by its compute capability X.Y, written sm_XY. Code may add `a` (this GPU
 * only) or `f` (its family only). The prefixes compute_ and lto_ name the same target for PTX and
 * LTO-IR.
 *
 * AMD names a processor, gfx90a, or a family, gfx9-generic, and then the settings of two modes
 * that code can depend on: gfx90a:sramecc+:xnack-. gfx1250-strict is a processor of its own.
 * From LLVM 23 a triple can name either instead: amdgpu9.0a-amd-amdhsa, amdgpu9-amd-amdhsa.
 *
 * Only the shape of a name is checked, so next year's GPUs are understood. */
#include "target/target.h"

#include "support/text.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = strncmp(*text, prefix, length) == 0;
    *text += found ? length : 0;
    return found;
}

/* Appends at most `limit` digits to `*number`, and returns how many there were. */
static unsigned take_digits(const char **text, unsigned limit, uint32_t *number)
{
    unsigned count = 0;
    for (; count < limit && **text >= '0' && **text <= '9'; count++)
        *number = *number * 10 + (uint32_t)(*(*text)++ - '0');
    return count;
}

static bool parse_nvidia(const char *text, struct target *target)
{
    if (skip(&text, "sm") || skip(&text, "compute") || skip(&text, "lto"))
        text += *text == '_' || *text == '-' || *text == ' ';
    if (*text == '0')
        return false;
    unsigned digits = take_digits(&text, 3, &target->sm);
    if (skip(&text, ".") ? digits < 1 || digits > 2 || !take_digits(&text, 1, &target->sm)
                         : digits < 2)
        return false;
    if (*text == 'a' || *text == 'f')
        target->suffix = *text++;
    target->vendor = VENDOR_NVIDIA;
    return !*text;
}

static bool is_amd_processor(const char *text)
{
    if (!skip(&text, "gfx"))
        return same_text(text, AMD_SPIRV);
    size_t major = strspn(text, DIGITS), version = strspn(text, DIGITS "abcdef");
    if (!major || !text[version] || same_text(text + version, "-strict"))
        return major && (version == 3 || version == 4);
    text += major;
    if (text[0] == '-' && text[1] >= '0' && text[1] <= '9')
        text += 2;
    return major <= 2 && same_text(text, "-generic");
}

static bool take_setting(const char **text, const char *feature, enum setting *setting)
{
    const char *rest = *text;
    if (*setting != SETTING_ANY || !skip(&rest, feature) || (*rest != '+' && *rest != '-'))
        return false;
    *setting = *rest == '+' ? SETTING_ON : SETTING_OFF;
    *text = rest + 1;
    return true;
}

/* After "amdgpu", two digits past the dot make a processor, and fewer a family. */
static bool parse_subarch(const char *text, struct target *target)
{
    enum { FIRST_WITH_FAMILY = 9 };
    char name[sizeof target->processor] = "";
    uint32_t major = 0;
    take_digits(&text, 2, &major);
    size_t digits = skip(&text, ".") ? strspn(text, DIGITS "abcdef") : 0;
    const char *rest = text + digits;
    if (digits == 2)
        snprintf(name, sizeof name, "gfx%" PRIu32 "%.2s%s", major, text,
                 skip(&rest, "s") ? "-strict" : "");
    else if (digits == 1)
        snprintf(name, sizeof name, "gfx%" PRIu32 "-%c-generic", major, *text);
    else if (!digits && major >= FIRST_WITH_FAMILY)
        snprintf(name, sizeof name, "gfx%" PRIu32 "%s-generic", major, major == 10 ? "-1" : "");
    bool is_only_triple = (!*rest || *rest == '-') && !strstr(rest, "gfx");
    memcpy(target->processor, name, sizeof name);
    target->vendor = VENDOR_AMD;
    return is_only_triple && is_amd_processor(name);
}

static bool parse_amd(const char *text, struct target *target)
{
    if (skip(&text, "amdgpu"))
        return parse_subarch(text, target);
    /* A full ISA name has a triple in front, with or without its empty fourth field. */
    if (skip(&text, "amdgcn-amd-amdhsa-") || skip(&text, "spirv64-amd-amdhsa-"))
        text += *text == '-';
    size_t length = strcspn(text, ":");
    if (length >= sizeof target->processor)
        return false;
    memcpy(target->processor, text, length);
    text += length;
    while (take_setting(&text, ":xnack", &target->xnack) ||
           take_setting(&text, ":sramecc", &target->sramecc))
        continue;
    target->vendor = VENDOR_AMD;
    return !*text && is_amd_processor(target->processor);
}

/* Copies `text` in lower case, without the blanks around it. False if it does not fit. */
static bool normalize(const char *text, char *copy, size_t capacity)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    if (length >= capacity)
        return false;
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    copy[length] = 0;
    return true;
}

bool target_parse(const char *arch, struct target *target)
{
    char text[96] = "";
    struct target nvidia = {0}, amd = {0};
    *target = (struct target){0};
    if (!arch || !normalize(arch, text, sizeof text))
        return false;
    if (parse_nvidia(text, &nvidia))
        *target = nvidia;
    else if (parse_amd(text, &amd))
        *target = amd;
    return target->vendor != VENDOR_NONE;
}

bool triple_processor(const char *triple, struct target *target)
{
    struct target named;
    bool is_one =
        target_parse(triple, &named) && named.vendor == VENDOR_AMD && !target_is_generic(&named);
    if (is_one)
        *target = named;
    return is_one;
}

offkit_gpu target_name(const struct target *target)
{
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};
    offkit_gpu gpu = {0};
    if (target->vendor == VENDOR_NVIDIA)
        snprintf(gpu.name, sizeof gpu.name, "sm_%" PRIu32 "%.1s", target->sm, &target->suffix);
    else if (target->vendor == VENDOR_AMD)
        snprintf(gpu.name, sizeof gpu.name, "%s%s%s", target->processor, sramecc[target->sramecc],
                 xnack[target->xnack]);
    return gpu;
}

offkit_status offkit_gpu_parse(const char *text, offkit_gpu *gpu, offkit_error *err)
{
    struct target target;
    if (!target_parse(text, &target))
        return invalid(err, "unknown GPU '%s'; use a name like sm_90, 9.0, gfx90a or gfx90a:xnack-",
                       text ? text : "");
    target.suffix = 0; /* it describes code, not a device */
    *gpu = target_name(&target);
    return OFFKIT_OK;
}
