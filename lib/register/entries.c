#include "register/entries.h"

#include "base/names.h"
#include "container/offload.h"
#include "elf/pointers.h"
#include "register/stub.h"
#include "support/text.h"

#include <stdlib.h>

enum { LONGEST_NAME = 1 << 20 };

static const char *const kind_names[] = {"unknown",  "kernel",   "variable",    "constant",
                                         "managed",  "surface",  "texture",     "link",
                                         "indirect", "requires", "constructor", "destructor"};
/* By bit number. */
static const char *const clause_names[] = {"none", "reverse_offload", "unified_address",
                                           "unified_shared_memory", "dynamic_allocators"};

const char *const runtime_sections[] = {[OFFKIT_RUNTIME_OPENMP] = "omp_offloading_entries",
                                        [OFFKIT_RUNTIME_CUDA] = "cuda_offloading_entries",
                                        [OFFKIT_RUNTIME_HIP] = "hip_offloading_entries"};

const char *offkit_entry_kind_name(offkit_entry_kind kind)
{
    return (size_t)kind < COUNT_OF(kind_names) ? kind_names[kind] : NULL;
}

offkit_status entry_kind_parse(const char *word, offkit_entry_kind *kind, offkit_error *err)
{
    unsigned index;
    TRY(parse_name(word, "kind", kind_names + OFFKIT_ENTRY_KERNEL, OFFKIT_ENTRY_INDIRECT, &index,
                   err));
    *kind = (offkit_entry_kind)(OFFKIT_ENTRY_KERNEL + index);
    return OFFKIT_OK;
}

const char *offkit_requires_name(uint32_t bit)
{
    for (size_t i = 0; i < COUNT_OF(clause_names); i++)
        if (bit == 1U << i)
            return clause_names[i];
    return NULL;
}

offkit_status offkit_requires_parse(const char *clauses, uint32_t *bits, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    char *rest = arena_string(&arena, span_of_string(clauses));
    NEED(rest);
    *bits = 0;
    for (const char *clause; (clause = strtok_r(NULL, ", ", &rest));) {
        unsigned index;
        TRY(parse_name(clause, "clause", clause_names, COUNT_OF(clause_names), &index, err));
        *bits |= 1U << index;
    }
    return OFFKIT_OK;
}

uint32_t entry_flags(offkit_entry_kind kind)
{
    switch (kind) {
    case OFFKIT_ENTRY_CONSTANT: return STUB_CONSTANT;
    case OFFKIT_ENTRY_MANAGED: return STUB_MANAGED;
    case OFFKIT_ENTRY_SURFACE: return STUB_SURFACE;
    case OFFKIT_ENTRY_TEXTURE: return STUB_TEXTURE;
    case OFFKIT_ENTRY_LINK: return STUB_LINK;
    case OFFKIT_ENTRY_INDIRECT: return STUB_INDIRECT;
    case OFFKIT_ENTRY_REQUIRES: return STUB_REQUIRES;
    case OFFKIT_ENTRY_CONSTRUCTOR: return STUB_CONSTRUCTOR;
    case OFFKIT_ENTRY_DESTRUCTOR: return STUB_DESTRUCTOR;
    default: return 0;
    }
}

static offkit_entry_kind kind_of(const offkit_entry *entry)
{
    bool for_openmp = entry->runtime == OFFKIT_RUNTIME_OPENMP;
    if (!for_openmp && entry->runtime != OFFKIT_RUNTIME_CUDA &&
        entry->runtime != OFFKIT_RUNTIME_HIP)
        return OFFKIT_ENTRY_UNKNOWN;
    uint32_t flags = entry->flags;
    if (!for_openmp)
        flags &= flags & STUB_KIND_MASK ? STUB_KIND_MASK : STUB_CONSTANT;
    if (!flags)
        return entry->size ? OFFKIT_ENTRY_VARIABLE : OFFKIT_ENTRY_KERNEL;
    unsigned first = for_openmp ? OFFKIT_ENTRY_LINK : OFFKIT_ENTRY_CONSTANT;
    unsigned last = for_openmp ? OFFKIT_ENTRY_DESTRUCTOR : OFFKIT_ENTRY_TEXTURE;
    for (unsigned kind = first; kind <= last; kind++)
        if (flags == entry_flags((offkit_entry_kind)kind))
            return (offkit_entry_kind)kind;
    return OFFKIT_ENTRY_UNKNOWN;
}

static bool take_hex(const char **text, uint64_t *value)
{
    size_t digits = strspn(*text, "0123456789abcdef");
    if (!digits || digits > 16 || (*text)[digits] != '_')
        return false;
    *value = strtoull(*text, NULL, 16);
    *text += digits + 1;
    return true;
}

/* Takes `marker` and a number off the end of `*text`. */
static bool take_suffix(span *text, const char *marker, uint32_t *value)
{
    size_t start = text->size, length = strlen(marker);
    while (start && load_u8(*text, start - 1) >= '0' && load_u8(*text, start - 1) <= '9')
        start--;
    if (start == text->size || text->size - start > 9 || start < length ||
        !span_starts_with(span_from(*text, start - length), span_of_string(marker)))
        return false;
    *value = (uint32_t)strtoul((const char *)text->data + start, NULL, 10);
    *text = span_first(*text, start - length);
    return true;
}

static offkit_status split_region(struct arena *arena, offkit_entry *entry, offkit_error *err)
{
    offkit_region region = {0};
    if (!starts_with(entry->name, REGION_PREFIX))
        return OFFKIT_OK;
    const char *rest = entry->name + strlen(REGION_PREFIX);
    if (!take_hex(&rest, &region.device_id) || !take_hex(&rest, &region.file_id))
        return OFFKIT_OK;
    span parent = span_of_string(rest);
    take_suffix(&parent, "_", &region.count);
    if (!take_suffix(&parent, "_l", &region.line))
        return OFFKIT_OK;
    NEED(region.parent = arena_string(arena, parent));
    entry->region = region;
    return OFFKIT_OK;
}

/* `clang -r` adds a hash to the name. Old entries do not say whose they are; their section does. */
static offkit_runtime table_runtime(const struct elf_section *section)
{
    for (size_t runtime = OFFKIT_RUNTIME_OPENMP; runtime < COUNT_OF(runtime_sections); runtime++)
        if (starts_with(section->name, runtime_sections[runtime]))
            return (offkit_runtime)runtime;
    bool is_table = starts_with(section->name, SHARED_ENTRIES_SECTION) ||
                    same_text(section->name, OWN_ENTRIES_SECTION);
    return is_table ? OFFKIT_RUNTIME_OPENMP : OFFKIT_RUNTIME_NONE;
}

static bool is_table(const struct elf_section *section)
{
    return section->bytes.size && table_runtime(section) != OFFKIT_RUNTIME_NONE;
}

/* Where an entry's fields are. Its name follows its address. */
struct fields {
    unsigned address, size, size_width, flags, data, data_width, aux, total;
};

static struct fields fields_of(const struct elf *elf, bool is_new)
{
    unsigned word = elf_word_size(elf), size = 16 + 2 * word;
    if (!is_new)
        return (struct fields){0, 2 * word, word, 3 * word, 3 * word + 4, 4, 0, 3 * word + 8};
    unsigned total = (unsigned)align_up(size + 16 + word, elf->machine == EM_386 ? 4 : 8);
    return (struct fields){16, size, 8, 12, size + 8, 8, size + 16, total};
}

struct table {
    struct arena *arena;
    const struct elf_pointers *pointers;
    size_t index;
    struct elf_section section;
    uint64_t names_left; /* entries may share names, but must not make the work quadratic */
};

/* Layouts can be mixed in one section. In the old one, the second word is a name. */
static bool has_new_layout(const struct table *table, uint64_t offset)
{
    const struct elf *elf = table->pointers->elf;
    span bytes = span_from(table->section.bytes, offset);
    return load_le64(bytes, 0) == 0 && elf_load(elf, bytes, 8, 2) == 1 &&
           elf_load(elf, bytes, 10, 2) < 0x40 &&
           (elf->is_64 || elf_follow(table->pointers, table->index, offset + 4).is_null);
}

static offkit_status read_entry(struct table *table, uint64_t *offset, offkit_entry *entry,
                                offkit_error *err)
{
    const struct elf *elf = table->pointers->elf;
    bool is_new = has_new_layout(table, *offset);
    struct fields fields = fields_of(elf, is_new);
    span record;
    if (!span_slice(table->section.bytes, *offset, fields.total, &record))
        return malformed(err, "truncated");
    entry->version = is_new;
    entry->runtime = is_new ? offload_runtime_of((uint16_t)elf_load(elf, record, 10, 2))
                            : table_runtime(&table->section);
    entry->size = elf_load(elf, record, fields.size, fields.size_width);
    entry->flags = (uint32_t)elf_load(elf, record, fields.flags, 4);
    entry->data = elf_load(elf, record, fields.data, fields.data_width);
    entry->kind = kind_of(entry);

    struct elf_pointee name =
        elf_follow(table->pointers, table->index, *offset + fields.address + elf_word_size(elf));
    size_t length = span_find(span_first(name.bytes, LONGEST_NAME), span_of("", 1));
    entry->name = name.is_null ? "" : span_string(span_first(name.bytes, length + 1), 0);
    if (!entry->name || __builtin_sub_overflow(table->names_left, length, &table->names_left))
        return malformed(err, "its name is not in the file, or is too long");
    bool uses_aux = is_new && entry->kind == OFFKIT_ENTRY_MANAGED;
    struct elf_pointee host = elf_follow(table->pointers, table->index,
                                         *offset + (uses_aux ? fields.aux : fields.address));
    entry->symbol = host.symbol;
    entry->has_address = host.has_address;
    entry->address = host.address;
    *offset += fields.total;
    /* On i386 clang aligns each entry to more than its own fields need. */
    if (fields.total % 8 && is_new && has_new_layout(table, *offset + 4))
        *offset += 4;
    return split_region(table->arena, entry, err);
}

offkit_status entries_of_member(struct arena *arena, const struct member *member,
                                entry_list *entries, offkit_error *err)
{
    struct elf_pointers pointers = {0};
    struct table table = {arena, &pointers, .names_left = 16 * (uint64_t)member->bytes.size};
    uint64_t examined = 0;
    for (table.index = 1; member->is_host && table.index < member->elf.section_count;
         table.index++) {
        table.section = elf_section(&member->elf, table.index);
        if (!is_table(&table.section))
            continue;
        if ((examined += table.section.size) > member->bytes.size)
            return malformed(err, "the entry sections overlap");
        if (!pointers.elf)
            TRY(elf_pointers_open(arena, &member->elf, is_table, &pointers, err));
        for (uint64_t offset = 0; offset < table.section.size;) {
            offkit_entry *entry = NEW(arena, offkit_entry, 1);
            NEED(entry && PUSH(arena, entries, entry));
            *entry = (offkit_entry){.member = member->name, .section = table.section.name};
            TRY_AT(read_entry(&table, &offset, entry, err), "section %s: entry at offset %" PRIu64,
                   table.section.name, table.section.offset + offset);
        }
    }
    return OFFKIT_OK;
}

struct owned_entries {
    offkit_entries api;
    struct arena arena;
};

static offkit_status read_all(const offkit_file *file, struct owned_entries *owned,
                              offkit_error *err)
{
    entry_list list = {0};
    FOR_EACH (member, file->members)
        TRY_AT(entries_of_member(&owned->arena, *member, &list, err), "%s",
               member_place(file, *member).text);
    owned->api = (offkit_entries){list.items, list.count};
    return OFFKIT_OK;
}

offkit_status offkit_entries_read(const offkit_file *file, offkit_entries **entries,
                                  offkit_error *err)
{
    struct owned_entries *owned = calloc(1, sizeof *owned);
    *entries = NULL;
    NEED(owned);
    offkit_status status = read_all(file, owned, err);
    if (status)
        offkit_entries_free(&owned->api);
    else
        *entries = &owned->api;
    return status;
}

void offkit_entries_free(offkit_entries *entries)
{
    if (entries)
        arena_free(&((struct owned_entries *)entries)->arena);
    free(entries);
}
