/* Whether a container's label tells the truth about its image.
 *
 * A runtime chooses by label and never looks further. So a label may promise less than the image
 * can do, but not more. */
#include "target/target.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool nvidia_label_fits(const struct target *label, offkit_kind kind,
                              const struct target *image)
{
    if (image->suffix == 'a' && label->suffix != 'a')
        return false;
    /* An `f` cubin runs exactly where a plain one does, and its header does not tell them apart. */
    if (kind == OFFKIT_KIND_CUBIN)
        return target_overlaps(label, image);
    return target_rank(label, kind, image) && (label->suffix || !image->suffix);
}

static bool amd_label_fits(const struct target *label, const struct target *image)
{
    return target_overlaps(label, image) &&
           (label->xnack != SETTING_ANY || image->xnack == SETTING_ANY) &&
           (label->sramecc != SETTING_ANY || image->sramecc == SETTING_ANY);
}

static enum vendor vendor_of(offkit_kind kind)
{
    switch (kind) {
    case OFFKIT_KIND_CUBIN:
    case OFFKIT_KIND_PTX:
    case OFFKIT_KIND_LTOIR:
    case OFFKIT_KIND_FATBIN: return VENDOR_NVIDIA;
    case OFFKIT_KIND_AMDGPU: return VENDOR_AMD;
    default: return VENDOR_NONE;
    }
}

bool arch_contradicts(const char *stated, offkit_kind kind, const char *actual)
{
    struct target label, image;
    if (!stated || !*stated || strcasecmp(stated, "generic") == 0 || same_text(stated, actual))
        return false;
    bool names_gpu = target_parse(stated, &label);
    if (kind == OFFKIT_KIND_ELF) /* some CPUs have bare numbers for names, such as 970 */
        return names_gpu && !isdigit((unsigned char)*stated);
    if (!target_parse(actual, &image))
        return names_gpu && vendor_of(kind) != VENDOR_NONE && vendor_of(kind) != label.vendor;
    return image.vendor == VENDOR_NVIDIA ? !nvidia_label_fits(&label, kind, &image)
                                         : !amd_label_fits(&label, &image);
}

/* The first field of a triple, in its usual spelling. */
struct architecture {
    const char *name;
    size_t length;
};

static struct architecture architecture_of(const char *triple)
{
    /* A trailing star stands for a version. */
    static const char *const aliases[][2] = {
        {"amd64", "x86_64"},     {"x86_64h", "x86_64"},  {"arm64*", "aarch64"},
        {"armv*", "arm"},        {"thumb*", "arm"},      {"i486", "i386"},
        {"i586", "i386"},        {"i686", "i386"},       {"ppc64le", "powerpc64le"},
        {"ppc", "powerpc"},      {"ppc64", "powerpc64"}, {"systemz", "s390x"},
        {"spir64", "spirv64"},   {"spir", "spirv32"},    {"spirv64*", "spirv64"},
        {"spirv32*", "spirv32"}, {"sparc64", "sparcv9"}, {"amdgpu*", "amdgcn"},
    };
    size_t length = strcspn(triple, "-");
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        const char *alias = aliases[i][0], *usual = aliases[i][1];
        size_t stem = strcspn(alias, "*");
        if (strncasecmp(triple, alias, stem) == 0 && (alias[stem] || length == stem))
            return (struct architecture){usual, strlen(usual)};
    }
    return (struct architecture){triple, length};
}

bool triple_contradicts(const char *stated, const char *actual)
{
    if (!stated || !*stated || !actual || !*actual)
        return false;
    struct architecture a = architecture_of(stated), b = architecture_of(actual);
    return a.length != b.length || strncasecmp(a.name, b.name, a.length) != 0;
}
