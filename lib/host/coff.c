/* A COFF object is a 20-byte header (56 bytes in the "bigobj" form) and a table of sections. A PE
 * file has the same header after an MS-DOS stub and "PE\0\0", and more fields before the table.
 *
 * A section's name has 8 bytes. An object writes a longer one as "/OFFSET" into the strings that
 * follow its symbols, and a linker just cuts it short. */
#include "host/coff.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"
#include "support/text.h"

#include <stdlib.h>

#define SIGNATURE SPAN_LITERAL("PE\0\0")

enum { PE_POINTER_AT = 0x3c, HEADER_SIZE = 20, BIG_HEADER_SIZE = 56, SECTION_SIZE = 40 };
enum { SHORT_NAME = 8, LONGEST_NAME = 255 };
enum { IS_EXECUTABLE = 0x20000000 };

struct coff {
    bool is_linked;
    span sections, strings;
};

static bool has_dos_header(span bytes)
{
    return span_starts_with(bytes, SPAN_LITERAL("MZ")) && span_holds(bytes, PE_POINTER_AT, 4);
}

static bool is_big_object(span bytes)
{
    return load_le32(bytes, 0) == 0xffff0000 && load_le32(bytes, 12) == 0xd1baa1c7;
}

bool coff_is(span bytes)
{
    enum { X86_64 = 0x8664, ARM64 = 0xaa64, I386 = 0x14c };
    uint16_t machine = load_le16(bytes, 0);
    bool is_object = (machine == X86_64 || machine == ARM64 || machine == I386) &&
                     bytes.size >= HEADER_SIZE && !load_le16(bytes, 16);
    return is_object || is_big_object(bytes) || has_dos_header(bytes);
}

static offkit_status coff_open(span bytes, struct coff *coff, offkit_error *err)
{
    bool is_big = is_big_object(bytes);
    coff->is_linked = has_dos_header(bytes);
    span header = span_from(bytes, coff->is_linked ? load_le32(bytes, PE_POINTER_AT) : 0);
    if (coff->is_linked && !span_starts_with(header, SIGNATURE))
        return failure(err, OFFKIT_UNSUPPORTED,
                       "begins like a Windows program, but has no PE header");
    header = span_from(header, coff->is_linked ? SIGNATURE.size : 0);
    uint64_t count = is_big ? load_le32(header, 44) : load_le16(header, 2);
    uint64_t table = is_big ? BIG_HEADER_SIZE : HEADER_SIZE + load_le16(header, 16);
    uint64_t symbols = load_le32(header, is_big ? 48 : 8);
    uint64_t symbol_count = load_le32(header, is_big ? 52 : 12);
    coff->strings = span_from(bytes, symbols + symbol_count * (is_big ? 20 : 18));
    if (!span_table(header, table, count, SECTION_SIZE, &coff->sections))
        return malformed(err, "truncated: the COFF section table is incomplete");
    return OFFKIT_OK;
}

static const char *section_name(struct arena *arena, const struct coff *coff, span record)
{
    const char *name = arena_string(arena, span_first(record, SHORT_NAME));
    if (!name || name[0] != '/')
        return name;
    span text = span_first(span_from(coff->strings, strtoul(name + 1, NULL, 10)), LONGEST_NAME);
    return arena_string(arena, span_first(text, span_find(text, span_of("", 1))));
}

static bool is_compilers_own(const char *name)
{
    static const char *const names[] = {OFFLOAD_SECTION, FATBIN_SECTION, FATBIN_RELOCATABLE_SECTION,
                                        BUNDLE_SECTION};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_text(name, names[i]) ||
            (strlen(name) == SHORT_NAME && starts_with(names[i], name)))
            return true;
    return false;
}

static offkit_status search_section(struct search *search, span bytes, offkit_error *err)
{
    if (starts_with(search->section, BUNDLE_MAGIC))
        return failure(err, OFFKIT_UNSUPPORTED, "offkit reads bundled objects only as ELF");
    return is_compilers_own(search->section) ? search_region(search, bytes, err)
                                             : search_data(search, bytes, err);
}

offkit_status search_coff(struct search *search, offkit_error *err)
{
    span file = search->member->bytes, bytes;
    struct coff coff;
    uint64_t searched = 0;
    TRY(coff_open(file, &coff, err));
    for (size_t i = 0; i < coff.sections.size / SECTION_SIZE; i++) {
        span record = span_record(coff.sections, i, SECTION_SIZE);
        uint32_t size = load_le32(record, 16), offset = load_le32(record, 20);
        if (load_le32(record, 36) & IS_EXECUTABLE || !offset)
            continue;
        struct search inside = *search;
        NEED(inside.section = section_name(search->reading.arena, &coff, record));
        if (!span_slice(file, offset, size, &bytes))
            return malformed(err, "truncated: section %s ends outside the file", inside.section);
        if ((searched += size) > file.size)
            return malformed(err, "the COFF sections overlap");
        /* The linker pads to the file's alignment, and not always with zeros. */
        if (coff.is_linked && load_le32(record, 8))
            bytes = span_first(bytes, load_le32(record, 8));
        if (search_section(&inside, bytes, err))
            TRY(search_note(&inside, err));
    }
    return OFFKIT_OK;
}
