/* From an ELF image's symbols and references to its pieces. */
#include "analyze/diff/elf_image.h"

#include "image/cubin.h"
#include "image/reader.h"
#include "support/text.h"

#include <stdlib.h>

typedef VEC(struct extent) extent_list;

const struct extent *extent_at(const struct elf_image *image, uint64_t address)
{
    size_t low = 0, high = image->extents.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->extents.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &image->extents.items[low - 1] : NULL;
}

static bool is_function(const struct elf_symbol *symbol)
{
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

/* The C library's, which refers to the ends of sections and so changes with them. */
static bool is_start_up_code(const char *name)
{
    return ends_with(name, "register_tm_clones") || same_text(name, "__do_global_dtors_aux") ||
           same_text(name, "frame_dummy") || same_text(name, "_init") || same_text(name, "_fini");
}

static enum role role_of(const struct elf_image *image, const struct elf_symbol *symbol)
{
    bool is_local = symbol->binding == STB_LOCAL;
    if (map_get(&image->cutter->kernels, span_of_string(symbol->name)) != MAP_MISSING)
        return ROLE_FUNCTION;
    if (is_descriptor(image, symbol) || has_owner(image, symbol) ||
        is_private_name(symbol->name, is_function(symbol), is_local))
        return ROLE_PRIVATE;
    if ((!symbol->size && is_start_up_code(symbol->name)) ||
        starts_with(symbol->name, "__hip_cuid_"))
        return ROLE_IMPLIED;
    return is_function(symbol) ? ROLE_FUNCTION : ROLE_VARIABLE;
}

static uint64_t attributes_of(const struct elf_symbol *symbol)
{
    return (uint64_t)symbol->binding << 16 | (uint64_t)symbol->type << 8 | symbol->other;
}

static offkit_status add_symbol_piece(struct elf_image *image, const struct elf_symbol *symbol,
                                      const char *section, size_t *index, offkit_error *err)
{
    enum role role = role_of(image, symbol);
    TRY(add_piece(image->cutter, role, role == ROLE_PRIVATE ? section : symbol->name, symbol->size,
                  index, err));
    struct piece *piece = piece_at(image->cutter, *index);
    mix_into(piece, attributes_of(symbol));
    if (role == ROLE_PRIVATE)
        mix_into(piece, hash_private_name(symbol->name));
    if (starts_with(symbol->name, ".offloading.") || starts_with(symbol->name, ".omp_offloading."))
        piece->role_if_unused = ROLE_IMPLIED;
    return OFFKIT_OK;
}

/* Of symbols at one address, the longest comes first. */
static int compare_extents(const void *a, const void *b)
{
    const struct extent *first = a, *second = b;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    if (first->end != second->end)
        return first->end > second->end ? -1 : 1;
    return strcmp(first->symbol.name, second->symbol.name);
}

static offkit_status list_definitions(struct elf_image *image, extent_list *found,
                                      offkit_error *err)
{
    uint64_t total = 0;
    for (size_t i = 1, piece; i < image->symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&image->symbols, i);
        bool is_data =
            symbol.type == STT_OBJECT || symbol.type == STT_CUDA_OBJECT || symbol.type == STT_TLS;
        if ((total += strlen(symbol.name)) > 16 * (uint64_t)image->elf.bytes.size)
            return malformed(err, "the names of the symbols overlap");
        if (symbol.section == SHN_UNDEF || !(is_function(&symbol) || (is_data && symbol.size)))
            continue;
        uint64_t start = address_of(image, &symbol);
        if (start == NO_TARGET) {
            TRY(add_symbol_piece(image, &symbol, "symbols", &piece, err));
            mix_into(piece_at(image->cutter, piece), symbol.size);
            continue;
        }
        const struct area *area = image->area_of[cubin_section_of(&symbol)];
        bool has_section = image->elf.machine == EM_CUDA && is_code(area) && start == area->start;
        uint64_t end = has_section ? area->end : start + MIN_OF(symbol.size, area->end - start);
        NEED(PUSH(image->scratch, found, (struct extent){start, end, area, symbol}));
    }
    if (found->count)
        qsort(found->items, found->count, sizeof *found->items, compare_extents);
    return OFFKIT_OK;
}

static offkit_status add_extent(struct elf_image *image, struct extent extent, offkit_error *err)
{
    NEED(extent.start == extent.end || PUSH(image->scratch, &image->extents, extent));
    return OFFKIT_OK;
}

/* A second name for something, or a name for a part of it. */
static offkit_status add_alias(struct elf_image *image, const struct extent *alias,
                               offkit_error *err)
{
    const struct extent *whole = &image->extents.items[image->extents.count - 1];
    size_t piece;
    if (role_of(image, &alias->symbol) >= ROLE_IMPLIED)
        return OFFKIT_OK;
    TRY(add_symbol_piece(image, &alias->symbol, "", &piece, err));
    mix_into(piece_at(image->cutter, piece),
             hash_mix(alias->start - whole->start, alias->symbol.size));
    return add_use(image->cutter, piece, whole->piece, err);
}

/* Covers each area with its symbols and with the gaps between them. */
static offkit_status place_symbols(struct elf_image *image, offkit_error *err)
{
    extent_list found = {0};
    size_t next = 0;
    TRY(list_definitions(image, &found, err));
    FOR_EACH (area, image->areas) {
        uint64_t covered = area->start;
        for (; next < found.count && found.items[next].area == area; next++) {
            struct extent extent = found.items[next];
            if (extent.start < covered) {
                TRY(add_alias(image, &extent, err));
                continue;
            }
            bool is_last = next + 1 == found.count || found.items[next + 1].area != area;
            if (extent.start == extent.end)
                extent.end = is_last ? area->end : found.items[next + 1].start;
            TRY(add_extent(image, (struct extent){covered, extent.start, area}, err));
            TRY(add_symbol_piece(image, &extent.symbol, area->section.name, &extent.piece, err));
            TRY(add_extent(image, extent, err));
            covered = extent.end;
        }
        TRY(add_extent(image, (struct extent){covered, area->end, area}, err));
    }
    return OFFKIT_OK;
}

static bool is_linkers_table(const struct area *area)
{
    return starts_with(area->section.name, ".got") || starts_with(area->section.name, ".plt") ||
           same_text(area->section.name, ".nv.constant4");
}

static offkit_status add_unnamed(struct elf_image *image, struct extent extent, offkit_error *err)
{
    if (extent.start == extent.end)
        return OFFKIT_OK;
    TRY(add_piece(image->cutter, ROLE_PRIVATE, extent.area->section.name, extent.end - extent.start,
                  &extent.piece, err));
    return add_extent(image, extent, err);
}

static int compare_addresses(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Something begins wherever a reference points into a gap. */
static offkit_status divide_gaps(struct elf_image *image, offkit_error *err)
{
    size_t count = image->references.count, next = 0;
    uint64_t *targets = NEW(image->scratch, uint64_t, count);
    NEED(targets);
    for (size_t i = 0; i < count; i++)
        targets[i] = image->references.items[i].target;
    qsort(targets, count, sizeof *targets, compare_addresses);
    extent_list whole = {image->extents.items, image->extents.count};
    memset(&image->extents, 0, sizeof image->extents);
    FOR_EACH (extent, whole) {
        if (extent->symbol.name) {
            TRY(add_extent(image, *extent, err));
            continue;
        }
        for (; next < count && targets[next] < extent->end; next++) {
            uint64_t cut = MAX_OF(targets[next], extent->start);
            TRY(add_unnamed(image, (struct extent){extent->start, cut, extent->area}, err));
            extent->start = cut;
        }
        TRY(add_unnamed(image, *extent, err));
    }
    return OFFKIT_OK;
}

static offkit_status follow(struct elf_image *image, const struct extent *from, uint64_t target,
                            offkit_error *err)
{
    const struct extent *to = target == NO_TARGET ? NULL : extent_at(image, target);
    mix_into(piece_at(image->cutter, from->piece), target - (to ? to->start : 0));
    return to && to != from ? add_use(image->cutter, from->piece, to->piece, err) : OFFKIT_OK;
}

/* A `switch` on x86 jumps through a table of distances from the table to its cases. */
static offkit_status follow_jump_table(struct elf_image *image, const struct extent *table,
                                       struct buffer *copy, offkit_error *err)
{
    for (size_t at = 0; at + 4 <= copy->size; at += 4) {
        int32_t distance = (int32_t)load_le32(span_of(copy->data, copy->size), at);
        uint64_t target = table->start + (uint64_t)distance;
        const struct extent *to = extent_at(image, target);
        if (distance >= 0 || !to || target >= to->end || !is_code(to->area))
            break;
        memset(copy->data + at, 0, 4);
        TRY(follow(image, table, target, err));
    }
    return OFFKIT_OK;
}

/* Nothing says where unnamed bytes end, so their padding must not count. */
static void hash_unnamed(struct elf_image *image, const struct extent *extent, span bytes,
                         bool has_references)
{
    const struct area *area = extent->area;
    struct piece *piece = piece_at(image->cutter, extent->piece);
    bool is_blank = is_code(area) ? is_padding(&image->elf, bytes) : !span_trim_zeros(bytes).size;
    if (is_linkers_table(area) || (is_blank && !has_references))
        piece->role = ROLE_FILLER;
    if (owner_of(image, area))
        mix_into(piece, hash_mix(area->name_hash, extent->end - extent->start));
    else if (!is_constant_section(&area->section) && !is_linkers_table(area))
        mix_into(piece, extent->start - area->start); /* equal variables are not the same one */
    /* A stub holds its own serial number. */
    if (!starts_with(area->section.name, ".plt"))
        mix_into(piece, hash_data(bytes));
}

static void clear_bits(struct buffer *copy, uint64_t offset, uint64_t mask)
{
    for (; mask && offset < copy->size; offset++, mask >>= 8)
        copy->data[offset] &= (uint8_t)~mask;
}

/* OpenMP keeps the length of ";PATH;function;line;column;;" just before its address. */
static void clear_path_length(const struct elf_image *image, uint64_t target, uint64_t offset,
                              struct buffer *copy)
{
    const struct extent *to = extent_at(image, target);
    span text = to ? span_from(bytes_of(to), target - to->start) : (span){0};
    uint32_t length = load_le32(span_of(copy->data, copy->size), offset - 4);
    if (load_u8(text, 0) == ';' &&
        span_starts_with(span_from(text, length - 2), span_of(";;", sizeof ";;")))
        clear_bits(copy, offset - 4, UINT32_MAX);
}

/* `*next` is the first reference that no earlier extent holds. */
static offkit_status hash_extent(struct elf_image *image, const struct extent *extent, size_t *next,
                                 struct buffer *copy, offkit_error *err)
{
    struct piece *piece = piece_at(image->cutter, extent->piece);
    bool has_references = false;
    copy->size = 0;
    buffer_append(copy, bytes_of(extent).data, bytes_of(extent).size);
    NEED(!copy->failed);
    for (; *next < image->references.count; ++*next) {
        const struct reference *reference = &image->references.items[*next];
        if (reference->place >= extent->end)
            break;
        if (reference->place < extent->start)
            continue;
        has_references = true;
        clear_bits(copy, reference->place - extent->start, reference->mask);
        if (!is_code(extent->area))
            clear_path_length(image, reference->target, reference->place - extent->start, copy);
        mix_into(piece, hash_mix(reference->place - extent->start, reference->detail));
        TRY(follow(image, extent, reference->target, err));
    }
    if (image->elf.machine == EM_X86_64 && !extent->symbol.name && !is_code(extent->area))
        TRY(follow_jump_table(image, extent, copy, err));

    span bytes = span_of(copy->data, copy->size);
    mix_into(piece, extent->area->section.flags & (SHF_WRITE | SHF_EXECINSTR));
    if (!extent->symbol.name)
        hash_unnamed(image, extent, bytes, has_references);
    else if (is_private(piece) && !is_code(extent->area) && span_trim_zeros(bytes).size)
        mix_into(piece, hash_data(bytes));
    else
        mix_into(piece, hash_mix(hash_bytes(bytes), extent->symbol.size));
    return OFFKIT_OK;
}

/* Gives a cubin's functions their other sections, and AMDGPU kernels their descriptors. */
static offkit_status attach_to_owners(struct elf_image *image, offkit_error *err)
{
    struct map functions = {0};
    FOR_EACH (extent, image->extents) {
        if (image->elf.machine != EM_AMDGPU || !is_function(&extent->symbol))
            continue;
        NEED(map_put(image->scratch, &functions, span_of_string(extent->symbol.name),
                     extent->piece));
    }
    FOR_EACH (extent, image->extents) {
        const struct area *code = owner_of(image, extent->area);
        size_t owner = code ? extent_at(image, code->start)->piece : MAP_MISSING;
        const char *name = extent->symbol.name;
        if (is_descriptor(image, &extent->symbol))
            owner = map_get(&functions, span_of(name, strlen(name) - strlen(".kd")));
        if (owner != MAP_MISSING)
            TRY(add_use(image->cutter, owner, extent->piece, err));
    }
    return OFFKIT_OK;
}

/* Runtimes look names up in this table, though the full one says more. */
static offkit_status digest_dynamic_symbols(struct elf_image *image, offkit_error *err)
{
    struct elf_symbols symbols = elf_symbols(&image->elf, elf_find_type(&image->elf, SHT_DYNSYM));
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        uint64_t address = address_of(image, &symbol);
        uint64_t hash =
            hash_mix(hash_text(symbol.name), hash_mix(attributes_of(&symbol), symbol.size));
        if (address != NO_TARGET && symbol.size) {
            const struct extent *extent = extent_at(image, address);
            hash = hash_mix(hash + address - extent->start,
                            piece_at(image->cutter, extent->piece)->key);
        }
        TRY(add_remainder(image->cutter, ROLE_IMPLIED, ".dynsym", 0, hash, err));
    }
    return OFFKIT_OK;
}

offkit_status cut_elf(struct cutter *cutter, span bytes, offkit_error *err)
{
    struct elf_image image = {cutter, &cutter->scratch};
    TRY(elf_open(bytes, &image.elf, err));
    image.symbols = elf_all_symbols(&image.elf);
    image.is_placed = image.elf.type != ET_REL && image.elf.machine != EM_CUDA;
    TRY(read_sections(&image, err));
    TRY(place_symbols(&image, err));
    TRY(find_references(&image, err));
    TRY(divide_gaps(&image, err));

    CLEANUP(buffer_free) struct buffer copy = {0};
    size_t next_reference = 0;
    FOR_EACH (extent, image.extents)
        TRY(hash_extent(&image, extent, &next_reference, &copy, err));
    TRY(attach_to_owners(&image, err));
    TRY(digest_dynamic_symbols(&image, err));
    return image.elf.machine == EM_CUDA ? read_module_attributes(&image, err) : OFFKIT_OK;
}
