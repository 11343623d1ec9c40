/* An image, reduced to what it does.
 *
 * It is cut into pieces, and each piece is hashed with its addresses replaced by what they point
 * at. A piece with a name is pointed at by that name, so moving or changing it does not change its
 * users. A piece without one, such as a constant or an outlined loop, is private: it counts as part
 * of every piece that uses it. */
#pragma once

#include "analyze/diff/hash.h"
#include "base/error.h"
#include "base/map.h"

#include <offkit/diff.h>

enum role {
    ROLE_KERNEL = OFFKIT_PART_KERNEL,
    ROLE_FUNCTION = OFFKIT_PART_FUNCTION,
    ROLE_VARIABLE = OFFKIT_PART_VARIABLE,
    ROLE_OTHER = OFFKIT_PART_OTHER,
    ROLE_IMPLIED, /* follows from the rest, so it is news only if nothing else has changed */
    ROLE_PRIVATE,
    ROLE_FILLER, /* private, and of no account if nothing uses it */
};

struct piece {
    enum role role;
    /* Of a private piece: the name and role of the remainder that it joins if nothing uses it. */
    const char *name;
    enum role role_if_unused;
    uint64_t key; /* the hash of the name */
    uint64_t hash;
    offkit_figures figures;
    VEC(size_t) uses;
    enum { UNSEEN, OPEN, DONE } state;
    bool is_used;
};

struct digest {
    struct arena arena;
    VEC(struct piece) pieces;
    uint64_t hash; /* equal for images with the same device code */
};

/* The digest borrows nothing from `bytes`. Release it by freeing its arena. */
offkit_status digest_image(struct digest *digest, span bytes, offkit_error *err);

static inline bool is_private(const struct piece *piece)
{
    return piece->role >= ROLE_PRIVATE;
}

static inline bool is_symbol(const struct piece *piece)
{
    return piece->role < ROLE_OTHER;
}

/* The rest is for the code that cuts up each kind of image. */
struct cutter {
    struct digest *digest;
    struct arena scratch;
    offkit_symbols symbols;
    struct map kernels;    /* by name, to its place in `symbols` */
    struct map remainders; /* by name, to its piece */
};

/* A function that is one of the image's kernels becomes that, with its resources in its hash. */
offkit_status add_piece(struct cutter *cutter, enum role role, const char *name, uint64_t size,
                        size_t *index, offkit_error *err);
/* Adds a hash to the piece that gathers, in any order, all the rest that goes by this name. */
offkit_status add_remainder(struct cutter *cutter, enum role role, const char *name, uint64_t size,
                            uint64_t hash, offkit_error *err);
offkit_status add_use(struct cutter *cutter, size_t user, size_t used, offkit_error *err);
/* Whether a compiler made up this name, for a literal or for a part of a function. */
bool is_private_name(const char *name, bool is_function, bool is_local);
/* Its hash, without the serial number that it may end in. */
uint64_t hash_private_name(const char *name);

static inline struct piece *piece_at(const struct cutter *cutter, size_t index)
{
    return &cutter->digest->pieces.items[index];
}

static inline void mix_into(struct piece *piece, uint64_t value)
{
    piece->hash = hash_mix(piece->hash, value);
}

/* For the kinds whose code offkit cannot follow. */
offkit_status cut_opaque(struct cutter *cutter, span bytes, offkit_error *err);
offkit_status cut_bitcode(struct cutter *cutter, span bytes, offkit_error *err);
offkit_status cut_elf(struct cutter *cutter, span bytes, offkit_error *err);
offkit_status cut_ptx(struct cutter *cutter, span bytes, offkit_error *err);

extern const offkit_figures no_figures;
