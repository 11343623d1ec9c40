/* Cutting the pages that hold nothing any more out of a linked file. No address changes.
 *
 * A segment maps one run of the file, so the PT_LOAD around a hole becomes two, and all that
 * follows moves down in the file by whole pages:
 *
 *   before  | .rodata | .hip_fatbin ............................ | .eh_frame |
 *   after   | .rodata | .hip_fatbin | gap | room | table | (cut) | .eh_frame |
 *
 * The program header table has grown, and code or data begins right after its old place. It goes
 * into the first hole, in a segment of its own, and each detail is there for some reader:
 *
 *   before any cut       Linux before 5.18 takes the table's address to be its offset plus the
 *                        first segment's distance from its own
 *   on a page to itself  Linux 4.17 to 5.3 refuses segments that share a page
 *   as a section         eu-strip fills with zeros whatever no section covers
 *   room before it       GNU strip writes its table at the start of the segment that held it
 *   the gap a section    and starts that segment where the last section before it ends
 *   spare rows after it  patchelf 0.18 and later add a row wherever the table lies */
#include "prune/plan.h"

#include "elf/object.h"

#define GAP_NAME ".offkit.gap"
#define TABLE_NAME ".offkit.phdrs"
#define NO_SEGMENT SIZE_MAX
enum { SPARE_ROWS = 16 };
/* Linux reads at most a page of program headers. */
enum { MOST_HOLES = 16, MOST_SEGMENTS = 4096 / sizeof(Elf64_Phdr) };

/* Offsets are those of the input. */
struct hole {
    uint64_t start, end;
    uint64_t cut; /* the bytes taken from its end */
    size_t segment;
    size_t section; /* the one that it was part of */
};

struct cutting {
    struct arena *arena;
    const struct host *host;
    const struct elf *elf;
    VEC(struct hole) holes; /* in the order of the file */
    uint64_t page, step;    /* a cut is a multiple of the step */
    uint64_t table_size, table_room;
    const struct hole *table_hole; /* NULL if the table stays where it is */
    struct elf_segment table_segment;
    struct elf_section gap_section, table_section;
    struct buffer table;
};

static void cutting_free(struct cutting *cutting)
{
    buffer_free(&cutting->table);
}

static bool overlaps(const struct hole *hole, uint64_t offset, uint64_t size)
{
    return size && offset < hole->end && (offset >= hole->start || size > hole->start - offset);
}

static uint64_t new_offset(const struct cutting *cutting, uint64_t offset)
{
    uint64_t result = offset;
    FOR_EACH (hole, cutting->holes) {
        if (offset > hole->end - hole->cut)
            result -= MIN_OF(offset - (hole->end - hole->cut), hole->cut);
    }
    return result;
}

/* Libraries are often aligned to 2 MiB for the sake of huge pages, which no loader insists on. */
static void measure_steps(struct cutting *cutting)
{
    const struct elf *elf = cutting->elf;
    cutting->page = 4 * KIB;
    for (size_t i = 0; i < elf->segment_count && elf->machine != EM_X86_64; i++)
        while (cutting->page < MIN_OF(elf_segment(elf, i).alignment, 64 * KIB))
            cutting->page *= 2;
    cutting->step = cutting->page;
    for (size_t i = 1; i < elf->section_count; i++)
        while (cutting->step < MIN_OF(elf_section(elf, i).alignment, GIB))
            cutting->step *= 2;
}

/* Finds the hole's segment, if it is loaded. False if anything else lays claim to its bytes. */
static bool is_vacant(const struct elf *elf, struct hole *hole)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if (i != hole->section && overlaps(hole, section.offset, section.bytes.size))
            return false;
    }
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment(elf, i);
        if (!overlaps(hole, segment.offset, segment.file_size))
            continue;
        if (segment.type != PT_LOAD || hole->segment != NO_SEGMENT ||
            segment.offset > hole->start || segment.file_size < hole->end - segment.offset ||
            segment.memory_size < segment.file_size ||
            !span_holds(elf->bytes, segment.offset, segment.file_size))
            return false;
        hole->segment = i;
    }
    return true;
}

/* Whether something of the segment lies before the hole, and something after it. */
static bool splits(const struct elf *elf, const struct hole *hole)
{
    if (hole->segment == NO_SEGMENT)
        return false;
    struct elf_segment segment = elf_segment(elf, hole->segment);
    return hole->start > segment.offset && hole->end - segment.offset < segment.memory_size;
}

static bool is_program(const struct elf *elf)
{
    bool found = elf->type == ET_EXEC;
    for (size_t i = 0; i < elf->segment_count; i++)
        found |= elf_segment(elf, i).type == PT_INTERP;
    return found;
}

static uint64_t first_distance(const struct elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment(elf, i);
        if (segment.type == PT_LOAD)
            return segment.address - segment.offset;
    }
    return 0;
}

static struct elf_section new_section(uint64_t offset, uint64_t size, uint64_t distance,
                                      uint64_t alignment)
{
    return (struct elf_section){.type = SHT_PROGBITS,
                                .flags = SHF_ALLOC,
                                .address = offset + distance,
                                .offset = offset,
                                .size = size,
                                .alignment = alignment};
}

/* Plans the table's segment in this hole. Returns where it ends, or the hole's end if it cannot. */
static uint64_t place_table(struct cutting *cutting, const struct hole *hole)
{
    const struct elf *elf = cutting->elf;
    if (hole->segment == NO_SEGMENT)
        return hole->end;
    struct elf_segment around = elf_segment(elf, hole->segment);
    uint64_t distance = around.address - around.offset,
             offset = align_up(hole->start + 1, cutting->page);
    if (is_program(elf) && distance != first_distance(elf))
        return hole->end;
    uint64_t room = cutting->table_room;
    cutting->table_segment = (struct elf_segment){
        PT_LOAD, PF_R, offset, offset + distance, 2 * room, 2 * room, cutting->page};
    cutting->table_section = new_section(offset + room, room, distance, 8);
    cutting->gap_section = new_section(hole->start, offset - hole->start, distance, 1);
    return MIN_OF(offset + 2 * room, hole->end);
}

static bool displaces_table(const struct elf *elf, const struct hole *hole)
{
    return splits(elf, hole) || hole->start < span_offset(elf->bytes, elf->segment_table);
}

/* The first hole with room takes the table, and none before it is cut. */
static void find_table_hole(struct cutting *cutting)
{
    FOR_EACH (hole, cutting->holes) {
        uint64_t left = hole->cut ? hole->end - place_table(cutting, hole) : 0;
        if (left < cutting->step)
            continue;
        for (struct hole *earlier = cutting->holes.items; earlier < hole; earlier++)
            earlier->cut = 0;
        hole->cut = left;
        cutting->table_hole = hole;
        return;
    }
}

static void measure_cuts(struct cutting *cutting)
{
    const struct elf *elf = cutting->elf;
    size_t candidates = 0, segments = elf->segment_count + 2;
    bool table_moves = false;
    FOR_EACH (hole, cutting->holes) {
        if (hole->end - hole->start < cutting->step || ++candidates > MOST_HOLES ||
            segments >= MOST_SEGMENTS || !is_vacant(elf, hole))
            continue;
        hole->cut = hole->end - hole->start;
        segments += splits(elf, hole);
        table_moves |= displaces_table(elf, hole);
    }
    cutting->table_room = (segments + SPARE_ROWS) * sizeof(Elf64_Phdr);
    if (table_moves)
        find_table_hole(cutting);
    FOR_EACH (hole, cutting->holes) {
        bool may_cut = cutting->table_hole || (hole->cut && !displaces_table(elf, hole));
        hole->cut = may_cut ? hole->cut - hole->cut % cutting->step : 0;
    }
}

/* `original` gives the fields that a segment's view lacks. */
static void append_segment(struct cutting *cutting, size_t original, struct elf_segment segment)
{
    const struct elf *elf = cutting->elf;
    span old = span_record(elf->segment_table, original, sizeof(Elf64_Phdr));
    uint64_t physical = ELF_GET(elf, old, Phdr, p_paddr) - ELF_GET(elf, old, Phdr, p_vaddr);
    uint64_t offset = new_offset(cutting, segment.offset);
    while (segment.alignment > 1 && (segment.offset - offset) % segment.alignment)
        segment.alignment /= 2;
    uint8_t record[sizeof(Elf64_Phdr)];
    ELF_SET(elf, record, Phdr, p_type, segment.type);
    ELF_SET(elf, record, Phdr, p_flags, segment.flags);
    ELF_SET(elf, record, Phdr, p_offset, offset);
    ELF_SET(elf, record, Phdr, p_vaddr, segment.address);
    ELF_SET(elf, record, Phdr, p_paddr, segment.address + physical);
    ELF_SET(elf, record, Phdr, p_filesz, segment.file_size);
    ELF_SET(elf, record, Phdr, p_memsz, segment.memory_size);
    ELF_SET(elf, record, Phdr, p_align, segment.alignment);
    buffer_append(&cutting->table, record, sizeof record);
}

/* Part of a segment may have none of the code or variables that the whole had. */
static struct elf_segment with_least_rights(const struct elf *elf, struct elf_segment part)
{
    uint64_t flags = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if ((section.flags & SHF_ALLOC) && section.address < part.address + part.memory_size &&
            section.address + section.size > part.address)
            flags |= section.flags;
    }
    part.flags &= ~(uint32_t)((flags & SHF_EXECINSTR ? 0 : PF_X) | (flags & SHF_WRITE ? 0 : PF_W));
    return part;
}

static void append_parts(struct cutting *cutting, size_t index)
{
    struct elf_segment rest = elf_segment(cutting->elf, index);
    bool is_split = false;
    FOR_EACH (hole, cutting->holes) {
        if (!hole->cut || hole->segment != index)
            continue;
        struct elf_segment before = rest;
        before.file_size = before.memory_size =
            (hole == cutting->table_hole ? cutting->table_segment.offset : hole->start) -
            rest.offset;
        if (before.file_size)
            append_segment(cutting, index, with_least_rights(cutting->elf, before));
        if (hole == cutting->table_hole)
            append_segment(cutting, index, cutting->table_segment);
        uint64_t passed = hole->end - rest.offset;
        rest.offset += passed;
        rest.address += passed;
        rest.file_size -= passed;
        rest.memory_size -= passed;
        is_split = true;
    }
    if (rest.type == PT_PHDR && cutting->table_hole) {
        rest.offset = cutting->table_section.offset;
        rest.address = cutting->table_section.address;
        /* patchelf would take this for the file's base address, and a library can do without. */
        if (rest.address - rest.offset != first_distance(cutting->elf))
            return;
    }
    if (rest.type == PT_PHDR)
        rest.file_size = rest.memory_size = cutting->table_size;
    if (rest.memory_size || !is_split)
        append_segment(cutting, index, is_split ? with_least_rights(cutting->elf, rest) : rest);
}

/* The table describes itself, so it is built once for its size and again with that. */
static void build_table(struct cutting *cutting)
{
    for (int pass = 0; pass < 2; pass++) {
        cutting->table_size = cutting->table.size;
        cutting->table.size = 0;
        for (size_t i = 0; i < cutting->elf->segment_count; i++)
            append_parts(cutting, i);
    }
}

static void edit_segments(struct cutting *cutting, struct edits *edits)
{
    const struct elf *elf = cutting->elf;
    build_table(cutting);
    cutting->arena->failed |= cutting->table.failed;
    FOR_EACH (hole, cutting->holes) {
        struct rope left = {.arena = cutting->arena};
        if (hole == cutting->table_hole) {
            rope_zeros(&left, cutting->table_section.offset - hole->start);
            rope_copy(&left, cutting->table.data, cutting->table.size);
        }
        rope_zeros(&left, hole->end - hole->start - hole->cut - left.size);
        edit_bytes(edits, hole->start, hole->end - hole->start, &left);
    }
    edit_number(edits, ELF_FIELD(Elf64_Ehdr, e_phnum), cutting->table.size / sizeof(Elf64_Phdr));
    if (cutting->table_hole) {
        edit_number(edits, ELF_FIELD(Elf64_Ehdr, e_phoff), cutting->table_section.offset);
    } else if (elf->segment_count) {
        struct rope table = {.arena = cutting->arena};
        rope_copy(&table, cutting->table.data, cutting->table.size);
        edit_bytes(edits, span_offset(elf->bytes, elf->segment_table), table.size, &table);
    }
}

static struct elf_section moved_section(const struct cutting *cutting, size_t index)
{
    struct elf_section section = elf_section(cutting->elf, index);
    const struct site *site = site_at(cutting->host, section_address(cutting->elf, index));
    if (site && site->section_index == index && site->changed && !site->in_data) {
        section.address += site->start - site->address;
        section.offset += site->start - site->address;
        section.size = site->contents.size;
    }
    section.offset = new_offset(cutting, section.offset);
    return section;
}

/* Where the ELF file ends and anything appended to it begins. */
static uint64_t end_of_elf(const struct elf *elf)
{
    uint64_t end = elf_extent(elf);
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment(elf, i);
        if (span_holds(elf->bytes, segment.offset, segment.file_size))
            end = MAX_OF(end, segment.offset + segment.file_size);
    }
    return end;
}

/* The section table is written anew at the end, after the names if any are added. */
static offkit_status edit_sections(struct cutting *cutting, struct edits *edits, offkit_error *err)
{
    const struct elf *elf = cutting->elf;
    size_t count = elf->section_count + (cutting->table_hole ? 2 : 0);
    uint64_t end = end_of_elf(elf), old = span_offset(elf->bytes, elf->section_table);
    uint64_t start = old + elf->section_table.size == end ? old : end;
    uint8_t *table = arena_array(cutting->arena, count, sizeof(Elf64_Shdr));
    struct rope tail = {.arena = cutting->arena};
    NEED(table);
    for (size_t i = 0; i < elf->section_count; i++) {
        struct elf_section section = moved_section(cutting, i);
        if (i == 0)
            section.size = count < SHN_LORESERVE ? 0 : count;
        if (i == elf->names_index && cutting->table_hole) {
            rope_add(&tail, section.bytes);
            cutting->gap_section.name_offset = (uint32_t)tail.size;
            rope_add(&tail, span_of(GAP_NAME, sizeof GAP_NAME));
            cutting->table_section.name_offset = (uint32_t)tail.size;
            rope_add(&tail, span_of(TABLE_NAME, sizeof TABLE_NAME));
            section.offset = new_offset(cutting, start);
            section.size = tail.size;
        }
        elf_store_section(elf, &section, table + i * sizeof(Elf64_Shdr));
    }
    if (cutting->table_hole) {
        elf_store_section(elf, &cutting->gap_section, table + (count - 2) * sizeof(Elf64_Shdr));
        elf_store_section(elf, &cutting->table_section, table + (count - 1) * sizeof(Elf64_Shdr));
    }
    rope_zeros(&tail, -(start + tail.size) % 8);
    edit_number(edits, ELF_FIELD(Elf64_Ehdr, e_shoff), new_offset(cutting, start) + tail.size);
    edit_number(edits, ELF_FIELD(Elf64_Ehdr, e_shnum), count < SHN_LORESERVE ? count : 0);
    rope_add(&tail, span_of(table, count * sizeof(Elf64_Shdr)));
    edit_bytes(edits, start, end - start, &tail);
    return OFFKIT_OK;
}

static offkit_status add_hole(struct cutting *cutting, const struct site *site, uint64_t start,
                              uint64_t end, offkit_error *err)
{
    struct hole hole = {start, end, .segment = NO_SEGMENT, .section = site->section_index};
    NEED(start == end || PUSH(cutting->arena, &cutting->holes, hole));
    return OFFKIT_OK;
}

offkit_status cut_linked_file(const struct host *host, struct edits *edits, offkit_error *err)
{
    const struct elf *elf = &host->member->elf;
    CLEANUP(cutting_free) struct cutting cutting = {host->arena, host, elf};
    FOR_EACH (site, host->sites) {
        if (!site->changed)
            continue;
        uint64_t old = span_offset(elf->bytes, site->bytes);
        uint64_t start = old + (site->start - site->address), end = start + site->contents.size;
        edit_bytes(edits, start, site->contents.size, &site->contents);
        TRY(add_hole(&cutting, site, old, start, err));
        TRY(add_hole(&cutting, site, end, old + site->bytes.size, err));
    }
    if (!cutting.holes.count)
        return OFFKIT_OK;
    if (!elf->is_64 || elf->segment_count >= PN_XNUM)
        return failure(err, OFFKIT_UNSUPPORTED, "offkit cuts only 64-bit files of few segments");
    SORT_BY_KEY(cutting.holes);
    measure_steps(&cutting);
    measure_cuts(&cutting);
    edit_segments(&cutting, edits);
    return edit_sections(&cutting, edits, err);
}
