/* The words for the public enumerations. */
#include "base/names.h"

#include "base/error.h"
#include "support/buffer.h"

#include <stdlib.h>
#include <strings.h>

static const char *const codec_names[] = {"none", "zstd", "lz4", "zlib"};
static const char *const runtime_names[] = {"none", "openmp", "cuda", "hip", "sycl"};
static const char *const format_names[] = {"none", "offload", "bundle", "fatbin"};
static const char *const kind_names[] = {"unknown", "cubin",   "ptx",   "ltoir",  "amdgpu",
                                         "elf",     "bitcode", "spirv", "fatbin", "bundle"};

offkit_status parse_name(const char *word, const char *what, const char *const *names, size_t count,
                         unsigned *index, offkit_error *err)
{
    for (*index = 0; *index < count; ++*index)
        if (strcasecmp(word, names[*index]) == 0)
            return OFFKIT_OK;
    CLEANUP(buffer_free) struct buffer known = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&known, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
    return invalid(err, "unknown %s '%s'; use %s", what, word, buffer_string(&known));
}

#define DEFINE_NAMES(noun)                                                                         \
    const char *offkit_##noun##_name(offkit_##noun noun)                                           \
    {                                                                                              \
        return (size_t)(noun) < COUNT_OF(noun##_names) ? noun##_names[noun] : NULL;                \
    }                                                                                              \
    offkit_status offkit_##noun##_parse(const char *word, offkit_##noun *noun, offkit_error *err)  \
    {                                                                                              \
        unsigned index;                                                                            \
        TRY(parse_name(word, #noun, noun##_names, COUNT_OF(noun##_names), &index, err));           \
        *(noun) = (offkit_##noun)index;                                                            \
        return OFFKIT_OK;                                                                          \
    }

DEFINE_NAMES(codec)
DEFINE_NAMES(runtime)
DEFINE_NAMES(format)
DEFINE_NAMES(kind)

const char *offkit_version(void)
{
    return OFFKIT_VERSION;
}

void offkit_free(const void *memory)
{
    free((void *)memory);
}
