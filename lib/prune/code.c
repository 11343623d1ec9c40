/* Finding the instructions that take a container's address.
 *
 * No compiler makes these for its own containers, but a program may, and after linking no
 * relocation tells of them. This is no disassembler: it looks everywhere for the few instructions
 * that form an address. A false find costs only the freedom to move. */
#include "prune/plan.h"

#include "elf/aarch64.h"

enum { BLOCK = 256 };
/* How many instructions from an ADRP its ADD may lie, before or after. */
enum { ADRP_REACH = 1024 };

static void note(struct host *host, uint64_t place, uint64_t target)
{
    if (site_at(host, target))
        (void)PUSH(host->arena, &host->references,
                   (struct reference){place, target, .evidence = SEEN_IN_CODE});
}

/* Marks `lea disp32(%rip), %r64` and `movabs $imm64, %r64`. No branches, so that it vectorises. */
static void mark_x86_candidates(span code, uint8_t marks[BLOCK])
{
    uint8_t bytes[BLOCK + 2] = {0};
    memcpy(bytes, code.data, MIN_OF(code.size, sizeof bytes));
    for (size_t i = 0; i < BLOCK; i++) {
        uint8_t is_lea = (bytes[i + 1] == 0x8d) & ((bytes[i + 2] & 0xc7) == 0x05);
        uint8_t is_movabs = (bytes[i + 1] & 0xf8) == 0xb8;
        marks[i] = (uint8_t)(((bytes[i] & 0xfa) == 0x48) & (is_lea | is_movabs));
    }
}

/* In the medium and large code models, the constant of a movabs counts from the GOT. */
static void scan_x86(struct host *host, span code, uint64_t address, uint64_t got)
{
    uint8_t marks[BLOCK];
    for (size_t block = 0; block < code.size; block += BLOCK) {
        mark_x86_candidates(span_from(code, block), marks);
        for (const uint8_t *mark = memchr(marks, 1, BLOCK); mark;
             mark = memchr(mark + 1, 1, (size_t)(marks + BLOCK - mark - 1))) {
            size_t at = block + (size_t)(mark - marks);
            note(host, address + at,
                 load_u8(code, at + 1) == 0x8d
                     ? address + at + 7 + (uint64_t)(int32_t)load_le32(code, at + 3)
                     : got + load_le64(code, at + 2));
        }
    }
}

/* With fixed addresses, any instruction may carry one as a constant. */
static void scan_constants(struct host *host, span code, uint64_t address)
{
    uint64_t lowest = host->sites.items[0].address;
    for (size_t at = 0; at < code.size; at++) {
        uint64_t value = load_le32(code, at);
        const struct piece *piece = value >= lowest ? piece_at(site_at(host, value), value) : NULL;
        if (piece && piece->from == value)
            note(host, address + at, value);
    }
}

static bool begins_container_on_page(const struct host *host, uint64_t page)
{
    size_t after = LOWER_BOUND(host->sites, page + AARCH64_PAGE);
    const struct piece *last =
        after ? piece_at(&host->sites.items[after - 1], page + AARCH64_PAGE - 1) : NULL;
    return last && last->from >= page;
}

/* Constants on a container's page have the same ADRP, so the ADD decides. Registers are copied
 * and spilled between the two, so any ADD nearby with a container's offset counts. */
static void find_adds(struct host *host, span code, uint64_t address, size_t from, size_t to,
                      uint64_t page)
{
    enum { STACK_POINTER = 31 };
    for (size_t at = from; at < to; at += 4) {
        uint32_t instruction = load_le32(code, at);
        uint64_t target = page + offset_field(instruction);
        bool is_add = is_add_offset(instruction) && base_register(instruction) != STACK_POINTER;
        const struct piece *piece = is_add ? piece_at(site_at(host, target), target) : NULL;
        if (piece && piece->from == target)
            note(host, address + at, target);
    }
}

static void scan_aarch64(struct host *host, span code, uint64_t address)
{
    uint64_t last_page = 0, budget = 64 * (uint64_t)code.size + 8 * ADRP_REACH;
    for (size_t at = 0, searched = 0; at < code.size; at += 4) {
        uint32_t instruction = load_le32(code, at);
        uint64_t target = adr_target(instruction, address + at);
        if (is_adr(instruction))
            note(host, address + at, target);
        if (!is_adrp(instruction) || !begins_container_on_page(host, target))
            continue;
        size_t from =
            MAX_OF(at - MIN_OF(at, 4 * (size_t)ADRP_REACH), target == last_page ? searched : 0);
        searched = at + 4 * (size_t)ADRP_REACH;
        last_page = target;
        if (!__builtin_sub_overflow(budget, searched - from, &budget)) {
            find_adds(host, code, address, from, searched, target);
            continue;
        }
        /* Code that refers to containers this often gets to keep them all where they are. */
        FOR_EACH (site, host->sites) {
            FOR_EACH (piece, site->pieces)
                piece->freedom = MAX_OF(piece->freedom, PINNED);
        }
        return;
    }
}

offkit_status gather_code_references(struct host *host, offkit_error *err)
{
    const struct elf *elf = &host->member->elf;
    size_t got = elf_find_section(elf, ".got.plt");
    uint64_t got_address = elf_section(elf, got ? got : elf_find_section(elf, ".got")).address;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if (!(section.flags & SHF_EXECINSTR))
            continue;
        if (elf->machine == EM_AARCH64)
            scan_aarch64(host, section.bytes, section.address);
        else
            scan_x86(host, section.bytes, section.address, got_address);
        if (elf->type == ET_EXEC)
            scan_constants(host, section.bytes, section.address);
    }
    NEED(!host->arena->failed);
    return OFFKIT_OK;
}
