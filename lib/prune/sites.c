/* Where a file's containers lie, and finding them by address. */
#include "prune/plan.h"

#include "container/bundle.h"

/* A lent address is this bit, the section's number, and room for its bytes. */
#define LENT (1ULL << 63)
enum { LENT_OFFSET_BITS = 38 };

uint64_t section_address(const struct elf *elf, size_t index)
{
    struct elf_section section = elf_section(elf, index);
    bool has_own = elf->type != ET_REL && (section.flags & SHF_ALLOC);
    return has_own ? section.address & ~LENT : LENT | (uint64_t)index << LENT_OFFSET_BITS;
}

uint64_t offset_of_address(const struct elf *elf, uint64_t address, uint64_t size)
{
    span bytes = address & LENT
                     ? span_from(elf_section(elf, (address & ~LENT) >> LENT_OFFSET_BITS).bytes,
                                 address & ((1ULL << LENT_OFFSET_BITS) - 1))
                     : elf_bytes_at(elf, address);
    return bytes.size && bytes.size >= size ? span_offset(elf->bytes, bytes) : 0;
}

uint64_t load_at(const struct host *host, uint64_t address, unsigned width)
{
    const struct elf *elf = &host->member->elf;
    uint64_t offset = offset_of_address(elf, address, width);
    return offset ? elf_load(elf, elf->bytes, offset, width) : 0;
}

struct site *site_at(const struct host *host, uint64_t address)
{
    size_t after = LOWER_BOUND(host->sites, address + 1);
    struct site *site = after ? &host->sites.items[after - 1] : NULL;
    return site && address <= site_end(site) ? site : NULL;
}

struct piece *piece_at(const struct site *site, uint64_t address)
{
    size_t after = site ? LOWER_BOUND(site->pieces, address + 1) : 0;
    return after ? &site->pieces.items[after - 1] : NULL;
}

uint64_t image_address(const struct piece *piece, const offkit_image *image)
{
    return piece->from + span_offset(piece->container->bytes, image_of(image)->payload.stored);
}

struct site *site_of_symbol(const struct host *host, const struct elf_symbol *symbol,
                            uint64_t *address)
{
    const struct elf *elf = &host->member->elf;
    *address = symbol->value;
    if (symbol->section == SHN_UNDEF || symbol->section >= elf->section_count)
        return NULL;
    uint64_t start = section_address(elf, symbol->section);
    *address += start & LENT ? start : 0;
    struct site *site = site_at(host, start);
    bool is_inside = site && site->section_index == symbol->section && !site->in_data &&
                     *address >= site->address && *address <= site_end(site);
    return is_inside ? site : NULL;
}

static struct site new_site(const struct member *member, struct piece *first)
{
    const struct container *container = first->container;
    struct site site = {.alignment = HIP_ALIGNMENT,
                        .bytes = container->in_data ? container->bytes : container->region,
                        .section_index = container->section_index,
                        .is_loaded = container->in_data,
                        .in_data = container->in_data,
                        .pieces.items = first};
    if (!member->is_host)
        return site;
    struct elf_section section = elf_section(&member->elf, site.section_index);
    site.address = section_address(&member->elf, site.section_index) +
                   span_offset(site.section_index ? section.bytes : member->bytes, site.bytes);
    site.alignment = MAX_OF(section.alignment, 1);
    site.is_loaded |= (section.flags & SHF_ALLOC) != 0;
    return site;
}

static offkit_status add_piece(struct host *host, struct piece *piece, offkit_error *err)
{
    const struct container *container = piece->container;
    if (container->layout.form == FORM_OBJECT) {
        host->bundle = container;
        piece->freedom = is_linked(host) ? FROZEN : MOVABLE;
    }
    if (container->layout.form == FORM_OBJECT || container->api.format == OFFKIT_FORMAT_NONE)
        return OFFKIT_OK;
    struct site *site = host->sites.count ? &host->sites.items[host->sites.count - 1] : NULL;
    if (!site || container->in_data || site->section_index != container->section_index) {
        NEED(PUSH(host->arena, &host->sites, new_site(host->member, piece)));
        site = &host->sites.items[host->sites.count - 1];
    }
    site->pieces.count++;
    piece->from = piece->to = site->address + span_offset(site->bytes, container->bytes);
    piece->freedom = container->in_data ? PINNED : MOVABLE;
    return OFFKIT_OK;
}

static offkit_status sort_sites(struct host *host, offkit_error *err)
{
    SORT_BY_KEY(host->sites);
    for (size_t i = 0; i < host->sites.count; i++) {
        const struct site *site = &host->sites.items[i];
        if (site_end(site) < site->address || (i && site->address < site_end(site - 1)))
            return malformed(err, "sections of device code have addresses that overlap");
    }
    return OFFKIT_OK;
}

static bool holds(const struct member *member, const struct container *container)
{
    return container->input == member->input &&
           span_holds(member->bytes, span_offset(member->bytes, container->bytes),
                      container->bytes.size);
}

/* Members and containers are both listed in the order of the file. */
offkit_status plan_sites(struct plan *plan, offkit_error *err)
{
    const offkit_file *file = plan->file;
    NEED(plan->pieces = NEW(plan->arena, struct piece, file->containers.count));
    NEED(plan->hosts = NEW(plan->arena, struct host, file->members.count));
    for (size_t i = 0, next = 0; i < file->members.count; i++) {
        struct host *host = &plan->hosts[i];
        *host = (struct host){plan->arena, file->members.items[i]};
        for (; next < file->containers.count && holds(host->member, file->containers.items[next]);
             next++) {
            plan->pieces[next] = (struct piece){.container = file->containers.items[next],
                                                .contents.arena = plan->arena};
            if (plan->options->in_data || !file->containers.items[next]->in_data)
                TRY(add_piece(host, &plan->pieces[next], err));
        }
        TRY_AT(sort_sites(host, err), "%s", member_place(file, host->member).text);
    }
    return OFFKIT_OK;
}
