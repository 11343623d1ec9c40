/* Making symbols, pointers and descriptors follow the containers to their new places. */
#include "prune/plan.h"

static uint64_t moved_within(const struct site *site, const struct piece *piece, uint64_t address)
{
    if (!site->changed || (piece && piece->freedom != MOVABLE &&
                           address - piece->from <= piece->container->bytes.size))
        return address;
    if (!piece)
        return site->start;
    uint64_t depth = address - piece->from;
    uint64_t size = piece->freedom == MOVABLE ? piece->contents.size : piece->container->bytes.size;
    return piece->to + (depth < piece->container->bytes.size ? MIN_OF(depth, size) : size);
}

static uint64_t moved(const struct site *site, uint64_t address)
{
    return moved_within(site, piece_at(site, address), address);
}

/* The same for the end of something, which belongs to the container before it. */
static uint64_t moved_end(const struct site *site, uint64_t address)
{
    return moved_within(site, piece_at(site, address - 1), address);
}

static uint64_t moved_symbol(const struct site *site, uint64_t address, bool is_section)
{
    return is_section ? address + (site->start - site->address) : moved(site, address);
}

static void move_symbols(const struct host *host, size_t table, struct edits *edits)
{
    const struct elf *elf = &host->member->elf;
    struct elf_symbols symbols = elf_symbols(elf, table);
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        uint64_t address, record = span_offset(elf->bytes, symbols.table) + i * sizeof(Elf64_Sym);
        const struct site *site = site_of_symbol(host, &symbol, &address);
        if (!site || !site->changed)
            continue;
        uint64_t start = moved_symbol(site, address, symbol.type == STT_SECTION);
        uint64_t end = symbol.size ? moved_end(site, address + symbol.size) : start;
        edit_number(edits, record + ELF_FIELD(Elf64_Sym, st_value), symbol.value + start - address);
        edit_number(edits, record + ELF_FIELD(Elf64_Sym, st_size), MAX_OF(end, start) - start);
    }
}

static void retarget(const struct host *host, uint64_t place, uint64_t target)
{
    const struct reference *end = host->references.items + host->references.count;
    for (struct reference *at = reference_at(host, place); at && at < end && at->place == place;
         at++)
        at->new_target = target;
}

static void point_row(const struct plan *plan, const struct host *host,
                      const struct descriptor *descriptor, size_t row, const offkit_image *image)
{
    const struct piece *piece = &plan->pieces[image->container->index];
    struct stored_at at = {image_address(piece, image) - piece->from,
                           image_of(image)->payload.stored.size};
    if (descriptor->whole)
        at = (struct stored_at){0, piece->total_size};
    else if (piece->changed)
        at = piece->images[image->index - image->container->images.items[0]->index];
    retarget(host, row_address(descriptor, row), piece->to + at.offset);
    retarget(host, row_address(descriptor, row) + POINTER_SIZE, piece->to + at.offset + at.size);
}

static void store_at(struct edits *edits, uint64_t address, unsigned width, uint64_t value)
{
    edit_number(edits, offset_of_address(&edits->member->elf, address, width), width, value);
}

static void renumber_values(const struct host *host, const struct descriptor *descriptor,
                            const uint64_t *numbers, struct edits *edits)
{
    for (uint64_t i = 0; i < descriptor->value_count; i++) {
        uint64_t place = descriptor->values_at + i * VALUE_SIZE + VALUE_IMAGE;
        uint64_t number = load_at(host, place, POINTER_SIZE);
        if (number < descriptor->images.count && numbers[number] != number)
            store_at(edits, place, POINTER_SIZE, numbers[number]);
    }
}

/* The rows that are kept close ranks. The others have relocations that cannot be taken away, so
 * they repeat the last. */
static void close_ranks(const struct plan *plan, const struct host *host,
                        const struct descriptor *descriptor, struct edits *edits)
{
    const offkit_image *last = NULL;
    uint64_t numbers[MOST_ROWS];
    size_t kept = 0;
    FOR_EACH (image, descriptor->images) {
        bool is_dropped = plan->fates[(*image)->index] == OFFKIT_FATE_DROPPED;
        numbers[image - descriptor->images.items] = is_dropped ? MOST_ROWS : kept;
        if (is_dropped)
            continue;
        if (descriptor->sizes_at && image != descriptor->images.items + kept)
            store_at(edits, descriptor->sizes_at + kept * POINTER_SIZE, POINTER_SIZE,
                     (*image)->size);
        point_row(plan, host, descriptor, kept++, last = *image);
    }
    for (size_t row = kept; last && row < descriptor->row_count; row++)
        point_row(plan, host, descriptor, row, last);
    if (kept < descriptor->images.count)
        store_at(edits, descriptor->address, 4, kept);
    renumber_values(host, descriptor, numbers, edits);
}

static void store_reference(const struct reference *reference, struct edits *edits)
{
    const struct elf *elf = &edits->member->elf;
    uint64_t change = reference->new_target - reference->target;
    if (reference->word_at && change)
        edit_number(edits, reference->word_at, POINTER_SIZE, reference->new_target);
    if (reference->base_site)
        change -= moved_symbol(reference->base_site, reference->base, reference->base_is_section) -
                  reference->base;
    if (reference->addend_at && change)
        edit_number(edits, reference->addend_at, POINTER_SIZE,
                    elf_load(elf, elf->bytes, reference->addend_at, POINTER_SIZE) + change);
}

void follow_moves(const struct plan *plan, const struct host *host, struct edits *edits)
{
    const struct elf *elf = &host->member->elf;
    if (!elf->is_64)
        return;
    move_symbols(host, elf_find_type(elf, SHT_SYMTAB), edits);
    move_symbols(host, elf_find_type(elf, SHT_DYNSYM), edits);
    FOR_EACH (reference, host->references) {
        const struct site *site = reference->base_site;
        if (reference->is_claimed)
            site = site_at(host, reference->target);
        if (site && reference->target - site->address <= site->bytes.size)
            reference->new_target = moved(site, reference->target);
    }
    FOR_EACH (descriptor, host->descriptors) {
        if (descriptor->row_count)
            close_ranks(plan, host, descriptor, edits);
    }
    FOR_EACH (reference, host->references)
        store_reference(reference, edits);
}
