/* Images are paired by the cheapest evidence that will do: the same stored bytes, the same unpacked
 * bytes, the same digest, the most names in common, and at last the same target. */
#include "analyze/diff/pair.h"

#include "analyze/files.h"
#include "base/parallel.h"

offkit_status pairing_open(struct pairing *pairing, struct arena *arena, size_t before,
                           size_t after, offkit_error *err)
{
    *pairing = (struct pairing){{before, after}};
    for (unsigned side = BEFORE; side <= AFTER; side++) {
        NEED(pairing->partner[side] = NEW(arena, size_t, pairing->count[side]));
        for (size_t i = 0; i < pairing->count[side]; i++)
            pairing->partner[side][i] = UNPAIRED;
    }
    return OFFKIT_OK;
}

static void pair(struct pairing *pairing, size_t before, size_t after)
{
    pairing->partner[BEFORE][before] = after;
    pairing->partner[AFTER][after] = before;
}

static bool is_alone(const struct pairing *pairing, unsigned side, size_t index)
{
    return pairing->partner[side][index] == UNPAIRED;
}

offkit_status pair_by(struct pairing *pairing, key_function *key_of, const void *context,
                      offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct map heads = {0};
    struct link {
        uint64_t key;
        size_t next;
    } *links = NEW(&arena, struct link, pairing->count[BEFORE]);
    NEED(links);
    for (size_t i = pairing->count[BEFORE]; i-- > 0;) {
        if (!is_alone(pairing, BEFORE, i) || !(links[i].key = key_of(context, BEFORE, i)))
            continue;
        size_t *head = map_at(&arena, &heads, span_of(&links[i].key, sizeof links[i].key));
        NEED(head);
        links[i].next = *head;
        *head = i;
    }
    for (size_t i = 0; i < pairing->count[AFTER]; i++) {
        uint64_t key = is_alone(pairing, AFTER, i) ? key_of(context, AFTER, i) : 0;
        size_t first = map_get(&heads, span_of(&key, sizeof key));
        if (first == MAP_MISSING)
            continue;
        NEED(map_put(&arena, &heads, span_of(&links[first].key, sizeof key), links[first].next));
        pair(pairing, first, i);
    }
    return OFFKIT_OK;
}

/* One attempt at pairing. */
struct round {
    const struct image_pairs *pairs;
    enum evidence { STORED_BYTES, UNPACKED_BYTES, DIGEST, LABEL } evidence;
    bool in_same_member;
};

static uint64_t member_key(const struct version *version)
{
    return hash_bytes(span_of_string(version->image->container->member));
}

static uint64_t image_key(const void *context, unsigned side, size_t index)
{
    const struct round *round = context;
    const struct version *version = &round->pairs->versions[side][index];
    const uint64_t evidence[] = {version->stored_hash, version->hash, version->digest.hash, 1};
    uint64_t key = hash_mix(version->label, evidence[round->evidence]);
    return hash_mix(key, round->in_same_member ? member_key(version) : 0);
}

/* Of equal candidates, one in the same member is the better. */
static offkit_status pair_on(struct image_pairs *pairs, enum evidence evidence, offkit_error *err)
{
    TRY(pair_by(&pairs->pairing, image_key, &(struct round){pairs, evidence, true}, err));
    if (evidence == LABEL)
        return OFFKIT_OK;
    return pair_by(&pairs->pairing, image_key, &(struct round){pairs, evidence, false}, err);
}

static uint64_t label_of(const offkit_image *image)
{
    /* Formats spell all but the first word of a triple in different ways. */
    span target = span_of_string(offkit_image_target(image));
    if (offkit_image_target(image) == image->triple)
        target = span_first(target, span_find(target, SPAN_LITERAL("-")));
    return hash_mix(hash_bytes(target), image->kind);
}

/* The images of one stream are adjacent, and the first hashes it for all. */
static bool continues_stream(const struct version *versions, size_t index)
{
    return index && image_of(versions[index].image)->payload.codec &&
           image_of(versions[index].image)->payload.stored.data ==
               image_of(versions[index - 1].image)->payload.stored.data;
}

static offkit_status hash_stored(void *context, size_t index, unsigned worker, offkit_error *err)
{
    (void)worker, (void)err;
    struct version *versions = context;
    const struct payload *payload = &image_of(versions[index].image)->payload;
    if (!continues_stream(versions, index))
        versions[index].stored_hash = hash_bytes(payload->stored);
    return OFFKIT_OK;
}

static offkit_status open_side(struct image_pairs *pairs, unsigned side, offkit_images images,
                               unsigned jobs, offkit_error *err)
{
    struct version *versions = pairs->versions[side];
    for (size_t i = 0; i < images.count; i++)
        versions[i] = (struct version){images.items[i], label_of(images.items[i])};
    TRY(parallel_for(jobs, images.count, hash_stored, versions, err));
    uint64_t stream = 0;
    for (size_t i = 0; i < images.count; i++) {
        const struct payload *payload = &image_of(images.items[i])->payload;
        stream = continues_stream(versions, i) ? stream : versions[i].stored_hash;
        versions[i].hash = payload->codec ? 0 : stream;
        versions[i].stored_hash =
            hash_mix(hash_mix(stream, payload->codec), hash_mix(payload->offset, payload->size));
    }
    return OFFKIT_OK;
}

static offkit_status hash_unpacked(void *context, size_t position, const offkit_image *image,
                                   span bytes, offkit_error *err)
{
    (void)image, (void)err;
    struct version *version = ((struct version **)context)[position];
    version->hash = version->hash ? version->hash : hash_bytes(bytes);
    return OFFKIT_OK;
}

static offkit_status make_digest(void *context, size_t position, const offkit_image *image,
                                 span bytes, offkit_error *err)
{
    (void)image;
    return digest_image(&((struct version **)context)[position]->digest, bytes, err);
}

/* Visits the images that have no partner yet. The context is the list of their versions. */
static offkit_status visit_alone(struct image_pairs *pairs, offkit_visitor *visit, unsigned jobs,
                                 offkit_error *err)
{
    VEC(const offkit_image *) images = {0};
    VEC(struct version *) versions = {0};
    for (unsigned side = BEFORE; side <= AFTER; side++)
        for (size_t i = 0; i < pairs->pairing.count[side]; i++)
            if (is_alone(&pairs->pairing, side, i))
                NEED(PUSH(&pairs->arena, &images, pairs->versions[side][i].image) &&
                     PUSH(&pairs->arena, &versions, &pairs->versions[side][i]));
    return offkit_visit((offkit_images){images.items, images.count}, jobs, visit,
                        (void *)versions.items, err);
}

/* A name that more images than this define says little about any of them. */
enum { MOST_DEFINERS = 16 };

struct definer {
    uint64_t key;
    size_t image, next;
};

struct ballot {
    struct arena arena;
    struct map first_definer; /* by label and name */
    size_t *votes;            /* by earlier image */
    VEC(struct definer *) definers;
};

static void ballot_free(struct ballot *ballot)
{
    arena_free(&ballot->arena);
}

static offkit_status register_names(struct ballot *ballot, const struct version *version,
                                    size_t image, offkit_error *err)
{
    FOR_EACH (piece, version->digest.pieces) {
        if (!is_symbol(piece))
            continue;
        struct definer *definer = NEW(&ballot->arena, struct definer, 1);
        NEED(definer);
        *definer = (struct definer){hash_mix(version->label, piece->key), image};
        size_t *first = map_at(&ballot->arena, &ballot->first_definer,
                               span_of(&definer->key, sizeof definer->key));
        NEED(first);
        definer->next = *first;
        *first = ballot->definers.count;
        NEED(PUSH(&ballot->arena, &ballot->definers, definer));
    }
    return OFFKIT_OK;
}

/* Each of an image's names votes for the earlier images that define it. Counting with a weight of
 * 0 clears the votes. Gives the winner, or UNPAIRED. */
static size_t count_votes(struct ballot *ballot, const struct pairing *pairing,
                          const struct version *version, size_t weight, size_t *most)
{
    size_t winner = UNPAIRED;
    *most = 0;
    FOR_EACH (piece, version->digest.pieces) {
        uint64_t key = hash_mix(version->label, piece->key);
        size_t at = is_symbol(piece) ? map_get(&ballot->first_definer, span_of(&key, sizeof key))
                                     : MAP_MISSING;
        for (size_t seen = 0; at < ballot->definers.count && seen < MOST_DEFINERS; seen++) {
            const struct definer *definer = ballot->definers.items[at];
            size_t *votes = &ballot->votes[definer->image];
            *votes = weight ? *votes + weight : 0;
            if (*votes > *most && is_alone(pairing, BEFORE, definer->image)) {
                *most = *votes;
                winner = definer->image;
            }
            at = definer->next;
        }
    }
    return winner;
}

static size_t count_symbols(const struct version *version)
{
    size_t count = 0;
    FOR_EACH (piece, version->digest.pieces)
        count += is_symbol(piece);
    return count;
}

/* Close likenesses go first, so that a new image cannot take another's partner by one name. */
static offkit_status pair_by_names(struct image_pairs *pairs, offkit_error *err)
{
    static const size_t least_percent[] = {100, 50, 0};
    CLEANUP(ballot_free) struct ballot ballot = {0};
    struct pairing *pairing = &pairs->pairing;
    NEED(ballot.votes = NEW(&ballot.arena, size_t, pairing->count[BEFORE]));
    for (size_t i = pairing->count[BEFORE]; i-- > 0;)
        if (is_alone(pairing, BEFORE, i))
            TRY(register_names(&ballot, &pairs->versions[BEFORE][i], i, err));
    for (size_t pass = 0; pass < COUNT_OF(least_percent); pass++) {
        for (size_t i = 0, votes, none; i < pairing->count[AFTER]; i++) {
            const struct version *version = &pairs->versions[AFTER][i];
            if (!is_alone(pairing, AFTER, i))
                continue;
            size_t winner = count_votes(&ballot, pairing, version, 1, &votes);
            count_votes(&ballot, pairing, version, 0, &none);
            if (winner != UNPAIRED && 100 * votes >= least_percent[pass] * count_symbols(version))
                pair(pairing, winner, i);
        }
    }
    return OFFKIT_OK;
}

offkit_status pair_images(struct image_pairs *pairs, const offkit_images images[2], unsigned jobs,
                          offkit_error *err)
{
    for (unsigned side = BEFORE; side <= AFTER; side++)
        NEED(pairs->versions[side] = NEW(&pairs->arena, struct version, images[side].count));
    TRY(pairing_open(&pairs->pairing, &pairs->arena, images[BEFORE].count, images[AFTER].count,
                     err));
    for (unsigned side = BEFORE; side <= AFTER; side++)
        TRY(open_side(pairs, side, images[side], jobs, err));
    TRY(pair_on(pairs, STORED_BYTES, err));
    TRY(visit_alone(pairs, hash_unpacked, jobs, err));
    TRY(pair_on(pairs, UNPACKED_BYTES, err));
    TRY(visit_alone(pairs, make_digest, jobs, err));
    TRY(pair_on(pairs, DIGEST, err));
    TRY(pair_by_names(pairs, err));
    return pair_on(pairs, LABEL, err);
}

void image_pairs_free(struct image_pairs *pairs)
{
    for (unsigned side = BEFORE; side <= AFTER; side++)
        for (size_t i = 0; i < pairs->pairing.count[side]; i++)
            arena_free(&pairs->versions[side][i].digest.arena);
    arena_free(&pairs->arena);
}
