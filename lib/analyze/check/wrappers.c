/* A wrapper is the record by which nvcc and clang hand a container to CUDART or HIP:
 *
 *     u32 magic, u32 version, a pointer to the container, another pointer
 *
 * nvcc's device link writes version 2, whose last pointer leads to the containers it linked. */
#include "analyze/check/check.h"

#include "base/map.h"
#include "container/bundle.h"
#include "container/fatbin.h"
#include "elf/pointers.h"
#include "support/text.h"

enum { KPACK_MAGIC = 0x4b504948 };
enum { WRAPPER_VERSION = 4, WRAPPER_CONTAINER = 8, DEVICE_LINKED = 2 };

struct walk {
    struct arena *arena;
    container_run containers;
    struct map by_start; /* the bytes of the pointer to a container's first byte, to its place */
    struct elf_pointers pointers;
    wrapper_list *wrappers;
};

static bool holds_wrappers(const struct elf_section *section)
{
    return section->bytes.size && (same_text(section->name, FATBIN_WRAPPER_SECTION) ||
                                   same_text(section->name, BUNDLE_WRAPPER_SECTION));
}

static span key_of(const span *bytes)
{
    return span_of((const void *)&bytes->data, sizeof bytes->data);
}

static offkit_status start_walk(struct walk *walk, const struct elf *elf, offkit_error *err)
{
    for (size_t i = 0; i < walk->containers.count; i++) {
        NEED(map_put(walk->arena, &walk->by_start, key_of(&walk->containers.items[i]->bytes), i));
    }
    return elf_pointers_open(walk->arena, elf, holds_wrappers, &walk->pointers, err);
}

static const char *follow(const struct walk *walk, struct elf_pointee pointee, bool for_cuda,
                          struct wrapper *wrapper)
{
    size_t place = map_get(&walk->by_start, key_of(&pointee.bytes));
    if (place == MAP_MISSING)
        return pointee.is_null ? "has a null pointer" : "points at no container";
    wrapper->container = walk->containers.items[place];
    if (wrapper->container->api.format != (for_cuda ? OFFKIT_FORMAT_FATBIN : OFFKIT_FORMAT_BUNDLE))
        return "points at a container of another runtime";
    return wrapper->container->api.images.count ? NULL : "points at an empty container";
}

static offkit_status read_section(struct walk *walk, size_t index, offkit_error *err)
{
    const struct elf *elf = walk->pointers.elf;
    struct elf_section section = elf_section(elf, index);
    bool for_cuda = same_text(section.name, FATBIN_WRAPPER_SECTION);
    unsigned word = elf_word_size(elf), size = WRAPPER_CONTAINER + 2 * word;
    for (uint64_t at = 0; at < section.bytes.size;) {
        span record = span_first(span_from(section.bytes, at), size);
        uint64_t magic = elf_load(elf, record, 0, 4);
        struct elf_pointee pointee = elf_follow(&walk->pointers, index, at + WRAPPER_CONTAINER);
        struct wrapper wrapper = {section.name, section.offset + at};
        bool is_padding = !elf_load(elf, record, 0, word);
        at += is_padding ? word : size;
        bool is_for_linker = elf->type == ET_REL && pointee.symbol && !pointee.bytes.data;
        if (is_padding || magic == KPACK_MAGIC || is_for_linker)
            continue;
        wrapper.is_device_linked = elf_load(elf, record, WRAPPER_VERSION, 4) == DEVICE_LINKED;
        wrapper.fault = record.size < size ? "is cut short"
                        : magic != (for_cuda ? FATBIN_WRAPPER_MAGIC : BUNDLE_WRAPPER_MAGIC)
                            ? "has a wrong magic number"
                            : follow(walk, pointee, for_cuda, &wrapper);
        NEED(PUSH(walk->arena, walk->wrappers, wrapper));
    }
    return OFFKIT_OK;
}

offkit_status wrappers_of_member(struct arena *arena, const struct member *member,
                                 container_run containers, wrapper_list *wrappers,
                                 offkit_error *err)
{
    struct walk walk = {arena, containers, .wrappers = wrappers};
    uint64_t examined = 0;
    for (size_t i = 1; member->is_host && i < member->elf.section_count; i++) {
        struct elf_section section = elf_section(&member->elf, i);
        if (!holds_wrappers(&section))
            continue;
        if ((examined += section.size) > member->bytes.size)
            return malformed(err, "the wrapper sections overlap");
        if (!walk.pointers.elf)
            TRY(start_walk(&walk, &member->elf, err));
        TRY(read_section(&walk, i, err));
    }
    return OFFKIT_OK;
}
