/* Which sections of an ELF host hold containers. */
#include "host/file.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"
#include "image/linkage.h"
#include "support/text.h"

enum { LONGEST_SHOWN_NAME = 1024 };

static bool is_compilers_name(const char *name)
{
    return starts_with(name, OFFLOAD_SECTION) || same_text(name, FATBIN_SECTION) ||
           same_text(name, FATBIN_RELOCATABLE_SECTION) || same_text(name, BUNDLE_SECTION);
}

static bool is_compilers_own(const struct elf_section *section)
{
    return section->type == SHT_LLVM_OFFLOADING || is_compilers_name(section->name);
}

bool is_fat_bitcode(span bytes)
{
    return bitcode_has_section(bytes, is_compilers_name);
}

static bool is_data(const struct elf_section *section)
{
    return section->type == SHT_PROGBITS && !(section->flags & (SHF_EXECINSTR | SHF_COMPRESSED)) &&
           !starts_with(section->name, ".debug") && !starts_with(section->name, ".eh_frame");
}

/* The strings of a small MessagePack document, which is all that kpack's reference holds. */
static void append_strings(struct buffer *out, span document)
{
    enum { FIXSTR = 0xa0, FIXSTR_MASK = 0xe0, STR8 = 0xd9 };
    for (document = span_first(document, 512); document.size;) {
        uint8_t tag = load_u8(document, 0);
        size_t skipped = tag == STR8 ? 2 : 1;
        size_t size = tag == STR8                     ? load_u8(document, 1)
                      : (tag & FIXSTR_MASK) == FIXSTR ? tag - (size_t)FIXSTR
                                                      : 0;
        span string = span_first(span_from(document, skipped), size);
        buffer_fill(out, ' ', out->size && string.size);
        buffer_append(out, string.data, string.size);
        document = span_from(document, skipped + size);
    }
}

/* Looked up once, since any number of sections may need them. */
struct kpack {
    size_t reference, wrappers;
};

static offkit_status explain_absence(const struct elf *elf, struct kpack kpack, offkit_error *err)
{
    if (!kpack.reference || elf_section(elf, kpack.reference).type == SHT_NOBITS)
        return failure(err, OFFKIT_ABSENT, "the device code is absent, as in a debug-only file");
    CLEANUP(buffer_free) struct buffer reference = {0};
    append_strings(&reference, elf_section(elf, kpack.reference).bytes);
    NEED(!reference.failed);
    uint64_t wrappers = elf_section(elf, kpack.wrappers).size / (8 + 2 * elf_word_size(elf));
    return failure(err, OFFKIT_ABSENT,
                   "the device code of %" PRIu64 " bundles is external, in kpack archives (%s)",
                   wrappers, buffer_string(&reference));
}

static offkit_status search_section(struct search *search, const struct elf_section *section,
                                    struct kpack kpack, offkit_error *err)
{
    const struct elf *elf = &search->member->elf;
    if (!is_compilers_own(section))
        return search_data(search, span_from(section->bytes, -section->address % SCAN_STEP), err);
    if (section->flags & SHF_COMPRESSED)
        return failure(err, OFFKIT_UNSUPPORTED,
                       "the section is compressed; run `objcopy --decompress-debug-sections`");
    bool is_hollow = kpack.reference && section->size &&
                     span_leading_zeros(section->bytes) == section->bytes.size;
    if (section->type == SHT_NOBITS || is_hollow)
        return explain_absence(elf, kpack, err);
    return search_region(search, section->bytes, err);
}

/* The object form of a bundle: each entry is a section of the host. */
static offkit_status read_bundle_sections(struct search *search, offkit_error *err)
{
    const struct member *member = search->member;
    struct container *container = search_new_container(search, member->bytes);
    NEED(container);
    container->layout = (struct layout){OFFKIT_FORMAT_BUNDLE, FORM_OBJECT};
    container->bytes = member->bytes;
    for (size_t i = 1; i < member->elf.section_count; i++) {
        struct elf_section section = elf_section(&member->elf, i);
        if (!starts_with(section.name, BUNDLE_MAGIC))
            continue;
        struct image *image = container_add(
            search->reading.arena, container,
            payload_plain(member->input,
                          section.bytes.size ? section.bytes : span_first(member->bytes, 0)));
        NEED(image);
        TRY(bundle_label(search->reading.arena, container, image,
                         span_of_string(section.name + strlen(BUNDLE_MAGIC)), err));
    }
    TRY(bundle_detect_kinds(&search->reading, container, err));
    TRY(container_finish(search->reading.arena, container, err));
    return search_keep(search, container, err);
}

/* Sections may share a name of any length, and each image repeats it in a listing. */
static const char *shown_name(struct arena *arena, const char *name)
{
    if (strnlen(name, LONGEST_SHOWN_NAME + 1) <= LONGEST_SHOWN_NAME)
        return name;
    return arena_printf(arena, "%.*s...", LONGEST_SHOWN_NAME, name);
}

offkit_status search_elf(struct search *search, offkit_error *err)
{
    const struct elf *elf = &search->member->elf;
    uint64_t searched = 0;
    bool has_bundle_sections = false;
    /* With its section table stripped, all of a linked file is data. */
    if (!elf->section_count)
        return search_data(search, elf->bytes, err);
    struct kpack kpack = {elf_find_section(elf, KPACK_SECTION),
                          elf_find_section(elf, BUNDLE_WRAPPER_SECTION)};
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        bool is_bundle_entry = starts_with(section.name, BUNDLE_MAGIC);
        has_bundle_sections |= is_bundle_entry;
        if (!is_bundle_entry && !is_compilers_own(&section) && !is_data(&section))
            continue;
        if ((searched += section.bytes.size) > elf->bytes.size)
            return malformed(err, "the ELF sections overlap");
        if (is_bundle_entry)
            continue;
        struct search inside = *search;
        NEED(inside.section = shown_name(search->reading.arena, section.name));
        inside.section_index = i;
        if (search_section(&inside, &section, kpack, err))
            TRY(search_note(&inside, err));
    }
    return has_bundle_sections ? read_bundle_sections(search, err) : OFFKIT_OK;
}
