/* Telling what each reference to a container is, and from that whether the container may move.
 *
 * Two records are understood. Nothing but a runtime reads them, and it takes a container's size
 * from the container or from the record:
 *
 *   wrapper     CUDA and HIP: a magic, a version, the container, and in version 2 a null-ended
 *               array of the fatbins that it was linked from
 *   descriptor  libomptarget: a count, and rows of {image start, image end, entries, entries end}
 *
 * Whoever holds any other reference may also know the container's size, or a place inside it. */
#include "prune/plan.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "register/stub.h"

#define IS_AT(record, field, offset)                                                               \
    (offsetof(struct record, field) == (offset) / POINTER_SIZE * sizeof(void *))
_Static_assert(IS_AT(stub_module, entries, MODULE_ENTRIES) &&
                   IS_AT(stub_module, unpacked_sizes, MODULE_SIZES) &&
                   IS_AT(stub_module, values, MODULE_VALUES) &&
                   IS_AT(stub_module, value_count, MODULE_VALUE_COUNT) &&
                   IS_AT(stub_value, image, VALUE_IMAGE) &&
                   sizeof(struct stub_value) == VALUE_SIZE / POINTER_SIZE * sizeof(void *),
               "the stub's records have changed");

enum { WRAPPER_CONTAINER = 8 };
/* Code may address a header's field, or start a loop a little way in. */
enum { NEAR_THE_START = 16 };

/* What the pointer at a place points at, or 0. */
static uint64_t target_at(const struct host *host, uint64_t place)
{
    const struct reference *reference = reference_at(host, place);
    return reference && reference->evidence != SEEN_IN_CODE ? reference->target : 0;
}

static void claim(const struct host *host, uint64_t place)
{
    const struct reference *end = host->references.items + host->references.count;
    for (struct reference *at = reference_at(host, place); at && at < end && at->place == place;
         at++)
        at->is_claimed = true;
}

static bool claim_container(const struct host *host, uint64_t place)
{
    uint64_t target = target_at(host, place);
    struct piece *piece = piece_at(site_at(host, target), target);
    if (!target || !piece || piece->from != target || reference_at(host, place)->is_claimed)
        return false;
    claim(host, place);
    piece->is_reached = true;
    return true;
}

static void claim_wrapper(const struct host *host, uint64_t place)
{
    uint64_t magic = load_at(host, place - WRAPPER_CONTAINER, 4);
    uint64_t version = load_at(host, place - WRAPPER_CONTAINER + 4, 4);
    if ((magic != FATBIN_WRAPPER_MAGIC && magic != BUNDLE_WRAPPER_MAGIC) || !version ||
        version > 2 || !claim_container(host, place))
        return;
    /* nvcc fills the array at start-up, from other wrappers; an optimiser may have done it. */
    uint64_t array = version == 2 ? target_at(host, place + POINTER_SIZE) : 0;
    while (array && claim_container(host, array))
        array += POINTER_SIZE;
}

/* The image that a row spans, or whose container it spans; or NULL. */
static const offkit_image *image_of_row(const struct host *host, uint64_t row, bool whole,
                                        struct piece **holder)
{
    uint64_t start = target_at(host, row), size = target_at(host, row + POINTER_SIZE) - start;
    struct piece *piece = *holder = piece_at(site_at(host, start), start);
    const struct container *container = piece ? piece->container : NULL;
    if (!container || container->api.format != OFFKIT_FORMAT_OFFLOAD || container->in_data ||
        container->slots.count > (whole ? 1 : MOST_ROWS))
        return NULL;
    FOR_EACH (image, container->api.images) {
        if (whole ? start == piece->from && size == container->bytes.size
                  : start == image_address(piece, *image) &&
                        size == image_of(*image)->payload.stored.size)
            return *image;
    }
    return NULL;
}

static bool same_pointers(const struct host *host, uint64_t a, uint64_t b)
{
    return target_at(host, a) == target_at(host, b) &&
           target_at(host, a + POINTER_SIZE) == target_at(host, b + POINTER_SIZE);
}

/* Rows can change places only if they differ in nothing but their image. */
static bool rows_are_sound(const struct host *host, const struct descriptor *descriptor)
{
    struct piece *piece;
    for (size_t i = 0; i < descriptor->row_count; i++) {
        uint64_t row = row_address(descriptor, i);
        if (!image_of_row(host, row, descriptor->whole, &piece) ||
            !same_pointers(host, row + ROW_ENTRIES, descriptor->rows_at + ROW_ENTRIES))
            return false;
    }
    return true;
}

/* Takes `pointer` for a descriptor's pointer to its rows, if all agrees with that. */
static offkit_status find_descriptor(struct host *host, const struct reference *pointer,
                                     offkit_error *err)
{
    struct descriptor descriptor = {pointer->place - DESCRIPTOR_ROWS, pointer->target};
    uint64_t first = target_at(host, pointer->target);
    struct piece *piece = piece_at(site_at(host, first), first);
    if (!first || !piece || piece->container->api.format != OFFKIT_FORMAT_OFFLOAD ||
        piece->freedom == FROZEN || pointer != reference_at(host, pointer->place) ||
        pointer->evidence == SEEN_IN_CODE || pointer->evidence == SEEN_IN_DEBUG_INFO)
        return OFFKIT_OK;
    descriptor.row_count = (size_t)load_at(host, descriptor.address, 4);
    descriptor.whole = first == piece->from;
    if (!descriptor.row_count || descriptor.row_count > MOST_ROWS)
        return OFFKIT_OK;
    if (!rows_are_sound(host, &descriptor)) {
        piece->freedom = FROZEN;
        return OFFKIT_OK;
    }
    const offkit_image **images = NEW(host->arena, const offkit_image *, descriptor.row_count);
    NEED(images);
    bool is_shared = false;
    for (size_t i = 0; i < descriptor.row_count; i++) {
        images[i] = image_of_row(host, row_address(&descriptor, i), descriptor.whole, &piece);
        is_shared |= piece->is_described;
    }
    /* Two descriptors would each choose for themselves. */
    for (size_t i = 0; i < descriptor.row_count; i++) {
        image_of_row(host, row_address(&descriptor, i), descriptor.whole, &piece);
        piece->is_described = piece->is_reached = true;
        piece->freedom = is_shared ? FROZEN : piece->freedom;
    }
    descriptor.images = (offkit_images){images, descriptor.row_count};
    NEED(is_shared || PUSH(host->arena, &host->descriptors, descriptor));
    return OFFKIT_OK;
}

static void find_sizes(const struct host *host, uint64_t module, struct descriptor *descriptor)
{
    uint64_t sizes = target_at(host, module + MODULE_SIZES);
    for (size_t i = 0; i < descriptor->images.count; i++)
        if (!sizes || load_at(host, sizes + i * POINTER_SIZE, POINTER_SIZE) !=
                          descriptor->images.items[i]->size)
            return;
    descriptor->sizes_at = sizes;
}

/* `*room` is how many more values the host could hold. */
static void find_values(const struct host *host, uint64_t module, struct descriptor *descriptor,
                        uint64_t *room)
{
    uint64_t values = target_at(host, module + MODULE_VALUES);
    uint64_t count = load_at(host, module + MODULE_VALUE_COUNT, POINTER_SIZE);
    if (!values || !count || count > *room ||
        !offset_of_address(&host->member->elf, values, count * VALUE_SIZE))
        return;
    *room -= count;
    descriptor->values_at = values;
    descriptor->value_count = count;
}

/* offkit's stub goes by the images' numbers for their unpacked sizes and the first values of
 * variables. It has both from a module, which begins with a descriptor and its entries. */
static void find_modules(const struct host *host)
{
    uint64_t room = host->member->bytes.size / VALUE_SIZE;
    FOR_EACH (pointer, host->references) {
        size_t index = LOWER_BOUND(host->descriptors, pointer->target);
        if (index == host->descriptors.count || pointer->evidence == SEEN_IN_CODE)
            continue;
        struct descriptor *descriptor = &host->descriptors.items[index];
        if (descriptor->address != pointer->target ||
            target_at(host, pointer->place + MODULE_ENTRIES) !=
                target_at(host, descriptor->address + DESCRIPTOR_ENTRIES))
            continue;
        find_sizes(host, pointer->place, descriptor);
        find_values(host, pointer->place, descriptor, &room);
    }
}

/* An empty table of entries has the address of whatever follows it, and refers to nothing. */
static void claim_if_empty(const struct host *host, uint64_t bounds)
{
    if (target_at(host, bounds) == target_at(host, bounds + POINTER_SIZE)) {
        claim(host, bounds);
        claim(host, bounds + POINTER_SIZE);
    }
}

/* Pruning leaves the rows past the count as copies of the last. */
static void claim_rows(const struct host *host, struct descriptor *descriptor)
{
    FOR_EACH (image, descriptor->images) {
        if ((*image)->compression && !descriptor->sizes_at) {
            descriptor->row_count = 0;
            return;
        }
    }
    while (same_pointers(host, row_address(descriptor, descriptor->row_count),
                         row_address(descriptor, descriptor->row_count - 1)))
        descriptor->row_count++;
    for (size_t i = 0; i < descriptor->row_count; i++) {
        claim(host, row_address(descriptor, i));
        claim(host, row_address(descriptor, i) + POINTER_SIZE);
        claim_if_empty(host, row_address(descriptor, i) + ROW_ENTRIES);
    }
    claim_if_empty(host, descriptor->address + DESCRIPTOR_ENTRIES);
}

static void restrain(struct piece *piece, enum freedom freedom)
{
    piece->freedom = MAX_OF(piece->freedom, freedom);
}

static void pin_site(const struct site *site)
{
    FOR_EACH (piece, site->pieces)
        restrain(piece, PINNED);
}

static bool begins_image(const struct piece *piece, uint64_t address)
{
    offkit_images images = piece->container->api.images;
    for (size_t i = 0; i < MIN_OF(images.count, (size_t)MOST_ROWS); i++)
        if (image_address(piece, images.items[i]) == address)
            return true;
    return false;
}

static void weigh_reference(const struct host *host, const struct reference *reference)
{
    struct piece *piece = piece_at(site_at(host, reference->target), reference->target);
    if (!piece || reference->is_claimed || reference->evidence == SEEN_IN_DEBUG_INFO)
        return;
    /* A word or an instruction that is no reference at all often lands somewhere in a container. */
    bool is_certain = reference->evidence == SEEN_IN_RELOCATION;
    uint64_t depth = reference->target - piece->from;
    if (depth < (reference->evidence == SEEN_IN_WORD ? 1 : NEAR_THE_START))
        restrain(piece, PINNED);
    else if (depth < piece->container->bytes.size &&
             (is_certain || begins_image(piece, reference->target)))
        restrain(piece, FROZEN);
}

/* Other files may refer to a global symbol. It follows its container, but not a place inside. */
static void weigh_symbols(const struct host *host)
{
    const struct elf *elf = &host->member->elf;
    struct elf_symbols symbols =
        elf_symbols(elf, elf_find_type(elf, is_linked(host) ? SHT_DYNSYM : SHT_SYMTAB));
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        uint64_t address;
        if (symbol.binding == STB_LOCAL || symbol.section == SHN_UNDEF || symbol.type == STT_TLS)
            continue;
        site_of_symbol(host, &symbol, &address);
        struct piece *piece = piece_at(site_at(host, address), address);
        if (piece && address == piece->from)
            piece->is_reached = true;
        else if (piece && address - piece->from < piece->container->bytes.size)
            restrain(piece, FROZEN);
    }
}

/* With references to both its ends, a section may be read from one to the other. */
static void weigh_ends(const struct host *host)
{
    FOR_EACH (reference, host->references) {
        struct site *site = site_at(host, reference->target - 1);
        if (site && reference->target == site_end(site) && !reference->is_claimed &&
            site->pieces.items[0].freedom && !site->pieces.items[site->pieces.count - 1].freedom)
            pin_site(site);
    }
}

static offkit_status claim_references(struct host *host, offkit_error *err)
{
    TRY(gather_references(host, err));
    FOR_EACH (reference, host->references) {
        claim_wrapper(host, reference->place);
        TRY(find_descriptor(host, reference, err));
    }
    find_modules(host);
    FOR_EACH (descriptor, host->descriptors)
        claim_rows(host, descriptor);
    FOR_EACH (reference, host->references)
        weigh_reference(host, reference);
    weigh_symbols(host);
    weigh_ends(host);
    return OFFKIT_OK;
}

/* nvcc links in a fatbin that nothing refers to. That can be believed of a container only if the
 * others of its section are all used in the known ways, and so lead no one to it. */
static bool is_only_registered(const struct site *site)
{
    bool is_reached = false;
    FOR_EACH (piece, site->pieces) {
        if (piece->freedom != MOVABLE)
            return false;
        is_reached |= piece->is_reached;
    }
    return is_reached;
}

offkit_status survey_host(struct host *host, offkit_error *err)
{
    if (!host->member->is_host || !host->sites.count)
        return OFFKIT_OK;
    bool is_readable = references_are_readable(&host->member->elf);
    if (is_readable)
        TRY(claim_references(host, err));
    FOR_EACH (site, host->sites) {
        bool may_be_dead = !is_linked(host) || is_only_registered(site);
        FOR_EACH (piece, site->pieces) {
            if (site->is_loaded && (!is_readable || (!piece->is_reached && !may_be_dead)))
                restrain(piece, PINNED);
            /* An offload binary is pruned by removing it, which a descriptor alone can allow. */
            if (site->is_loaded && piece->container->api.format == OFFKIT_FORMAT_OFFLOAD &&
                (piece->freedom || !piece->is_described))
                restrain(piece, FROZEN);
        }
    }
    return OFFKIT_OK;
}
