/* Writing each container with the images that it keeps, and packing a site's containers. */
#include "prune/plan.h"

#include "base/parallel.h"
#include "container/offload_fields.h"

offkit_status kept_slots(struct arena *arena, const struct plan *plan,
                         const struct container *container, offkit_images *slots, offkit_error *err)
{
    const offkit_image **kept = NEW(arena, const offkit_image *, container->slots.count);
    size_t count = 0;
    NEED(kept);
    FOR_EACH (slot, container->slots) {
        if ((*slot)->is_placeholder || plan->fates[(*slot)->api.index] != OFFKIT_FATE_DROPPED)
            kept[count++] = &(*slot)->api;
    }
    *slots = (offkit_images){kept, count};
    return OFFKIT_OK;
}

struct shrinking {
    const struct plan *plan;
    VEC(struct piece *) pieces;
    struct arena *arenas; /* one for each worker */
    unsigned jobs;        /* for each piece */
};

/* LLVM reads no compressed offload binaries, and a text bundle is a compiler's temporary file. */
static bool needs_recoding(const struct plan *plan, const struct piece *piece, offkit_images slots)
{
    const offkit_compression *asked = &plan->options->compression;
    const struct container *container = piece->container;
    if ((!asked->codec && !asked->decompress) || container->layout.form != FORM_BINARY ||
        container->api.format == OFFKIT_FORMAT_OFFLOAD)
        return false;
    FOR_EACH (slot, slots) {
        if (!image_of(*slot)->is_placeholder &&
            ((*slot)->compression != asked->codec || asked->level))
            return true;
    }
    return false;
}

static offkit_status write_offload(struct piece *piece, offkit_images slots, offkit_error *err)
{
    const struct container *container = piece->container;
    struct stored_at *placed = NEW(piece->contents.arena, struct stored_at, slots.count);
    NEED(placed);
    NEED(piece->images = NEW(piece->contents.arena, struct stored_at, container->slots.count));
    if (slots.count)
        TRY(offload_write(&container->layout, slots, &piece->contents, placed, err));
    for (size_t i = 0; i < slots.count; i++)
        piece->images[slots.items[i]->index - container->slots.items[0]->api.index] = placed[i];
    return OFFKIT_OK;
}

static offkit_status write_as(struct piece *piece, struct layout layout, offkit_images slots,
                              offkit_error *err)
{
    piece->contents = (struct rope){.arena = piece->contents.arena};
    TRY(layout_check_codec(layout.format, layout.compression.codec, err));
    return layout.format == OFFKIT_FORMAT_OFFLOAD
               ? write_offload(piece, slots, err)
               : container_write(&layout, slots, &piece->contents, err);
}

static offkit_status rewrite(const struct shrinking *shrinking, struct piece *piece,
                             offkit_error *err)
{
    const struct plan *plan = shrinking->plan;
    const struct container *container = piece->container;
    struct layout own = container->layout, asked = own;
    offkit_images slots;
    TRY(kept_slots(piece->contents.arena, plan, container, &slots, err));
    own.jobs = asked.jobs = shrinking->jobs;
    asked.compression = plan->options->compression;
    if (needs_recoding(plan, piece, slots)) {
        TRY(write_as(piece, asked, slots, err));
        piece->changed = piece->contents.size <= container->bytes.size ||
                         (asked.compression.decompress && !piece->cannot_grow);
        if (piece->changed)
            return OFFKIT_OK;
        if (asked.compression.decompress)
            return invalid(err, "has no room in its host to be decompressed; leave out --compress");
    }
    if (slots.count == container->slots.count)
        return OFFKIT_OK;
    TRY(write_as(piece, own, slots, err));
    piece->changed = true;
    /* A stream that was compressed harder than we do by default can outgrow what it drops. */
    if (piece->contents.size > container->bytes.size && own.compression.codec) {
        own.compression.level = own.compression.codec == OFFKIT_CODEC_ZSTD ? 19 : 9;
        TRY(write_as(piece, own, slots, err));
    }
    if (piece->contents.size > container->bytes.size && piece->cannot_grow)
        return failure(err, OFFKIT_LIMIT, "would be larger with fewer images, and has no room");
    return OFFKIT_OK;
}

/* Compressing again may give the very same bytes. */
static offkit_status notice_if_same(struct piece *piece, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (piece->changed && piece->contents.size == piece->container->bytes.size) {
        TRY(rope_flatten(&piece->contents, &bytes, err));
        piece->changed = !span_equal(span_of(bytes.data, bytes.size), piece->container->bytes);
    }
    return OFFKIT_OK;
}

static offkit_status shrink_piece(void *context, size_t index, unsigned worker, offkit_error *err)
{
    const struct shrinking *shrinking = context;
    struct piece *piece = shrinking->pieces.items[index];
    const struct container *container = piece->container;
    piece->contents.arena = &shrinking->arenas[worker];
    if (piece->freedom != FROZEN)
        TRY_AT(rewrite(shrinking, piece, err), "%s: the %s at offset %" PRIu64,
               place_in_file(container->api.file, container->api.member).text,
               offkit_format_name(container->api.format), container->api.offset);
    TRY(notice_if_same(piece, err));
    if (!piece->changed) {
        piece->contents = (struct rope){.arena = piece->contents.arena};
        rope_payload(&piece->contents, payload_plain(container->input, container->bytes));
    }
    return OFFKIT_OK;
}

static void free_arena(void *arena)
{
    arena_free(arena);
}

static offkit_status list_pieces(struct shrinking *shrinking, const struct host *host,
                                 offkit_error *err)
{
    FOR_EACH (site, host->sites) {
        bool is_fixed = is_linked(host);
        FOR_EACH (piece, site->pieces)
            is_fixed |= piece->freedom != MOVABLE;
        FOR_EACH (piece, site->pieces) {
            piece->cannot_grow = is_fixed;
            NEED(PUSH(host->arena, &shrinking->pieces, piece));
        }
    }
    return OFFKIT_OK;
}

offkit_status shrink_pieces(struct plan *plan, offkit_error *err)
{
    struct shrinking shrinking = {plan};
    for (size_t i = 0; i < plan->file->members.count; i++)
        TRY(list_pieces(&shrinking, &plan->hosts[i], err));
    unsigned workers = parallel_workers(plan->options->jobs, shrinking.pieces.count);
    shrinking.jobs = workers == 1 ? plan->options->jobs : 1;
    NEED(shrinking.arenas = NEW(plan->arena, struct arena, workers));
    for (unsigned i = 0; i < workers; i++)
        NEED(arena_defer(plan->arena, free_arena, &shrinking.arenas[i]));
    return parallel_for(workers, shrinking.pieces.count, shrink_piece, &shrinking, err);
}

/* As aligned as it was, up to what its section promises. A bare file promises only what the gaps
 * between its containers show. */
static uint64_t alignment_of(const struct host *host, const struct site *site,
                             const struct piece *piece)
{
    uint64_t offset = piece->from - site->address, most = site->alignment;
    bool abuts = piece > site->pieces.items &&
                 piece[-1].from + piece[-1].container->bytes.size == piece->from;
    if (abuts && !host->member->is_host)
        most = 1;
    offset |= most & -most;
    return offset & -offset;
}

/* The room that it takes. One that cannot move keeps all that it had. */
static uint64_t room_of(const struct piece *piece)
{
    return piece->freedom == MOVABLE ? piece->contents.size : piece->container->bytes.size;
}

static void pack_downward(const struct host *host, struct site *site)
{
    uint64_t end = 0;
    FOR_EACH (piece, site->pieces) {
        if (piece->freedom == MOVABLE)
            piece->to = site->address +
                        align_up(end, piece->contents.size ? alignment_of(host, site, piece) : 1);
        end = piece->to - site->address + room_of(piece);
    }
}

/* Free space can be cut only from a section's ends, so whatever comes before the first container
 * that cannot move is packed up against it. */
static void pack_upward(const struct host *host, struct site *site)
{
    struct piece *piece = site->pieces.items, *end = piece + site->pieces.count;
    while (piece < end && piece->freedom == MOVABLE)
        piece++;
    if (piece == end || !is_linked(host) || !site->is_loaded)
        return;
    for (; piece > site->pieces.items; piece--) {
        uint64_t offset = piece->to - piece[-1].contents.size - site->address;
        piece[-1].to = site->address + offset - offset % alignment_of(host, site, piece - 1);
    }
    site->start = piece->to - (piece->to - site->address) % site->alignment;
}

/* LLVM steps from one offload binary to the next by its size, so that must cover any gap. */
static void append_piece(struct piece *piece, uint64_t room, struct rope *out)
{
    const struct rope *contents = &piece->contents;
    size_t first = 0;
    if (room > contents->size && piece->container->api.format == OFFKIT_FORMAT_OFFLOAD &&
        piece->freedom == MOVABLE) {
        struct payload head = contents->pieces.items[first++];
        uint8_t total[8];
        store_le(total, sizeof total, piece->total_size = room);
        rope_payload(out, payload_part(head, 0, HEADER_TOTAL));
        rope_copy(out, total, sizeof total);
        rope_payload(out, payload_part(head, HEADER_TOTAL + sizeof total, head.size));
    }
    for (size_t i = first; i < contents->pieces.count; i++)
        rope_payload(out, contents->pieces.items[i]);
    rope_zeros(out, room - contents->size);
}

static void join_pieces(struct site *site)
{
    struct piece *last = NULL;
    FOR_EACH (piece, site->pieces) {
        if (!piece->contents.size)
            continue;
        if (last)
            append_piece(last, piece->to - last->to, &site->contents);
        else
            rope_zeros(&site->contents, piece->to - site->start);
        last = piece;
    }
    /* After one that cannot move, there may be a terminator that its user counts on. */
    bool keeps_end = site->pieces.items[site->pieces.count - 1].freedom != MOVABLE;
    if (last)
        append_piece(last, keeps_end ? site_end(site) - last->to : room_of(last), &site->contents);
}

offkit_status pack_site(const struct host *host, struct site *site, offkit_error *err)
{
    site->start = site->address;
    site->contents = (struct rope){.arena = host->arena};
    FOR_EACH (piece, site->pieces) {
        NEED(!piece->contents.arena->failed);
        piece->total_size = piece->contents.size;
        site->changed |= piece->changed;
    }
    if (!site->changed)
        return OFFKIT_OK;
    pack_downward(host, site);
    pack_upward(host, site);
    join_pieces(site);
    return OFFKIT_OK;
}
