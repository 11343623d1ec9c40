/* How two versions of an image differ. */
#include "analyze/diff/pair.h"

#include "analyze/files.h"
#include "support/text.h"

#include <stdlib.h>

struct comparison {
    struct arena scratch, *arena;
    const struct digest *digests[2];
    struct pairing pairing;
    bool by_contents;
    bool *reaches_change; /* by later piece: it has changed, or it calls what has */
    VEC(offkit_part_change) parts;
};

static void comparison_free(struct comparison *comparison)
{
    arena_free(&comparison->scratch);
}

static const struct piece *piece_of(const struct comparison *comparison, unsigned side,
                                    size_t index)
{
    return index == UNPAIRED ? NULL : &comparison->digests[side]->pieces.items[index];
}

static uint64_t piece_key(const void *context, unsigned side, size_t index)
{
    const struct comparison *comparison = context;
    const struct piece *piece = piece_of(comparison, side, index);
    if (is_private(piece))
        return 0;
    return hash_mix(hash_mix(piece->key, MIN_OF(piece->role, ROLE_OTHER)),
                    comparison->by_contents ? piece->hash : 0);
}

static bool has_changed(const struct comparison *comparison, size_t index)
{
    const struct piece *before =
        piece_of(comparison, BEFORE, comparison->pairing.partner[AFTER][index]);
    return before && before->hash != piece_of(comparison, AFTER, index)->hash;
}

/* Follows uses backwards from each function that has changed. */
static offkit_status mark_callers(struct comparison *comparison, offkit_error *err)
{
    struct arena *scratch = &comparison->scratch;
    size_t count = comparison->pairing.count[AFTER];
    VEC(size_t) queue = {0}, *users = arena_array(scratch, count, sizeof *users);
    NEED(users && (comparison->reaches_change = NEW(scratch, bool, count)));
    for (size_t i = 0; i < count; i++) {
        const struct piece *piece = piece_of(comparison, AFTER, i);
        FOR_EACH (used, piece->uses)
            NEED(PUSH(scratch, &users[*used], i));
        comparison->reaches_change[i] = piece->role == ROLE_FUNCTION && has_changed(comparison, i);
        NEED(!comparison->reaches_change[i] || PUSH(scratch, &queue, i));
    }
    while (queue.count) {
        size_t callee = queue.items[--queue.count];
        FOR_EACH (user, users[callee]) {
            const struct piece *piece = piece_of(comparison, AFTER, *user);
            if (comparison->reaches_change[*user] ||
                (piece->role > ROLE_FUNCTION && !is_private(piece)))
                continue;
            comparison->reaches_change[*user] = true;
            NEED(piece->role == ROLE_KERNEL || PUSH(scratch, &queue, *user));
        }
    }
    return OFFKIT_OK;
}

static offkit_status add_part(struct comparison *comparison, const struct piece *before,
                              const struct piece *after, offkit_error *err)
{
    const struct piece *piece = after ? after : before;
    offkit_part_change part = {
        .change = !before  ? OFFKIT_CHANGE_ADDED
                  : !after ? OFFKIT_CHANGE_REMOVED
                           : OFFKIT_CHANGE_CHANGED,
        .kind = (offkit_part_kind)MIN_OF(piece->role, ROLE_OTHER),
        .name = arena_strdup(comparison->arena, piece->name),
        .in_callee = before && after && before->hash == after->hash,
        .before = before ? before->figures : no_figures,
        .after = after ? after->figures : no_figures,
    };
    NEED(part.name && PUSH(comparison->arena, &comparison->parts, part));
    return OFFKIT_OK;
}

/* Lists the changes in the pieces with roles from `first` to `last`. */
static offkit_status list_parts(struct comparison *comparison, enum role first, enum role last,
                                offkit_error *err)
{
    const struct pairing *pairing = &comparison->pairing;
    for (size_t i = 0; i < pairing->count[BEFORE]; i++) {
        const struct piece *piece = piece_of(comparison, BEFORE, i);
        if (piece->role >= first && piece->role <= last && pairing->partner[BEFORE][i] == UNPAIRED)
            TRY(add_part(comparison, piece, NULL, err));
    }
    for (size_t i = 0; i < pairing->count[AFTER]; i++) {
        const struct piece *piece = piece_of(comparison, AFTER, i);
        const struct piece *before = piece_of(comparison, BEFORE, pairing->partner[AFTER][i]);
        bool is_news = !before || has_changed(comparison, i) ||
                       (piece->role == ROLE_KERNEL && comparison->reaches_change[i]);
        if (piece->role >= first && piece->role <= last && is_news)
            TRY(add_part(comparison, before, piece, err));
    }
    return OFFKIT_OK;
}

static offkit_status compare_digests(struct comparison *comparison, bool has_both,
                                     offkit_error *err)
{
    struct pairing *pairing = &comparison->pairing;
    TRY(pairing_open(pairing, &comparison->scratch, comparison->digests[BEFORE]->pieces.count,
                     comparison->digests[AFTER]->pieces.count, err));
    /* Static functions of different sources may share a name. */
    comparison->by_contents = true;
    TRY(pair_by(pairing, piece_key, comparison, err));
    comparison->by_contents = false;
    TRY(pair_by(pairing, piece_key, comparison, err));
    TRY(mark_callers(comparison, err));
    TRY(list_parts(comparison, ROLE_KERNEL, has_both ? ROLE_OTHER : ROLE_VARIABLE, err));
    if (has_both && !comparison->parts.count)
        TRY(list_parts(comparison, ROLE_IMPLIED, ROLE_IMPLIED, err));
    return OFFKIT_OK;
}

/* The options that a fatbin gives the driver's compiler, other than for line information. */
static uint64_t hash_options(const offkit_image *image)
{
    bool is_compiled_later = image->kind == OFFKIT_KIND_PTX || image->kind == OFFKIT_KIND_LTOIR;
    const char *options = is_compiled_later ? image_metadata(image, "options") : NULL;
    uint64_t hash = 0;
    for (size_t length; options && *options; options += length + (options[length] != 0)) {
        span word = span_of(options, length = strcspn(options, " "));
        if (length && !span_equal(word, SPAN_LITERAL("--generate-line-info")))
            hash = hash_mix(hash, hash_bytes(word));
    }
    return hash;
}

static uint64_t hash_label(const offkit_image *image)
{
    uint64_t hash = hash_mix(hash_mix(image->container->format, image->runtime),
                             hash_bytes(span_of_string(image->triple)));
    for (size_t i = 0; i < image->metadata_count; i++) {
        const offkit_pair *pair = &image->metadata[i];
        hash += hash_mix(hash_bytes(span_of_string(pair->key)),
                         hash_bytes(span_of(pair->value, pair->value_size)));
    }
    return hash;
}

static unsigned compare_metadata(const struct version *before, const struct version *after)
{
    const offkit_image *old = before->image, *new = after->image;
    bool is_stored_alike = before->stored_hash == after->stored_hash;
    bool is_equal = is_stored_alike || before->hash == after->hash;
    /* A shared stream changes with any of its images. */
    bool has_own_stream = image_of(new)->payload.size == image_of(new)->payload.stream_size;
    unsigned bits = 0;
    if (old->compression != new->compression ||
        (is_equal && !is_stored_alike && (has_own_stream || old->stored_size != new->stored_size)))
        bits |= OFFKIT_METADATA_COMPRESSION;
    if (hash_label(old) != hash_label(new))
        bits |= OFFKIT_METADATA_LABEL;
    if (!same_text(old->container->member, new->container->member))
        bits |= OFFKIT_METADATA_MEMBER;
    if (!is_equal && before->digest.hash == after->digest.hash)
        bits |= OFFKIT_METADATA_BUILD;
    return bits;
}

/* A failed allocation is left for the arena to remember. */
static const offkit_image_version *describe(struct arena *arena, const struct version *version)
{
    offkit_image_version *copy = version ? NEW(arena, offkit_image_version, 1) : NULL;
    if (copy) {
        const offkit_image *image = version->image;
        *copy = (offkit_image_version){image->index, arena_strdup(arena, image->container->member),
                                       image->size, image->stored_size, image->compression};
    }
    return copy;
}

static int compare_parts(const void *a, const void *b)
{
    const offkit_part_change *first = a, *second = b;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    int order = strcmp(first->name, second->name);
    return order ? order : (int)first->change - (int)second->change;
}

/* Other kernels go. Variables and the rest stay, since the kernels that match may depend on them.
 */
static void narrow(struct comparison *comparison, const char *glob)
{
    size_t kept = 0;
    FOR_EACH (part, comparison->parts)
        if (part->kind > OFFKIT_PART_FUNCTION || offkit_name_matches(glob, part->name))
            comparison->parts.items[kept++] = *part;
    comparison->parts.count = kept;
}

static offkit_status find_parts(struct comparison *comparison, const struct version *before,
                                const struct version *after, const char *glob, offkit_error *err)
{
    static const struct digest nothing;
    comparison->digests[BEFORE] = before ? &before->digest : &nothing;
    comparison->digests[AFTER] = after ? &after->digest : &nothing;
    if (comparison->digests[BEFORE]->hash != comparison->digests[AFTER]->hash)
        TRY(compare_digests(comparison, before && after, err));
    if (before && after && hash_options(before->image) != hash_options(after->image))
        NEED(PUSH(comparison->arena, &comparison->parts,
                  (offkit_part_change){OFFKIT_CHANGE_CHANGED, OFFKIT_PART_OTHER, "JIT options",
                                       false, no_figures, no_figures}));
    if (glob)
        narrow(comparison, glob);
    if (comparison->parts.count)
        qsort(comparison->parts.items, comparison->parts.count, sizeof(offkit_part_change),
              compare_parts);
    return OFFKIT_OK;
}

offkit_status compare_versions(struct arena *arena, const struct version *before,
                               const struct version *after, const char *glob,
                               offkit_image_change *change, offkit_error *err)
{
    if (!before && !after)
        __builtin_unreachable();
    CLEANUP(comparison_free) struct comparison comparison = {.arena = arena};
    TRY(find_parts(&comparison, before, after, glob, err));
    const offkit_image *image = (after ? after : before)->image;
    unsigned metadata = before && after ? compare_metadata(before, after) : 0;
    *change = (offkit_image_change){
        .change = !before                  ? OFFKIT_CHANGE_ADDED
                  : !after                 ? OFFKIT_CHANGE_REMOVED
                  : comparison.parts.count ? OFFKIT_CHANGE_CHANGED
                  : metadata               ? OFFKIT_CHANGE_METADATA
                                           : OFFKIT_CHANGE_NONE,
        .metadata = metadata,
        .kind = image->kind,
        .target = arena_strdup(arena, offkit_image_target(image)),
        .before = describe(arena, before),
        .after = describe(arena, after),
        .parts = comparison.parts.items,
        .part_count = comparison.parts.count,
    };
    NEED(!arena->failed);
    return OFFKIT_OK;
}
