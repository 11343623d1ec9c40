/* Pruning a file takes four steps, and nothing is written before the last has ended:
 *
 *   survey  find what refers to each container, and so whether it may move   references.c, claims.c
 *   choose  give each image its fate                                         fates.c, choose.c
 *   shrink  write each container anew, and pack each section's containers    shrink.c
 *   relink  make references follow, and lay out the file around the rest     follow.c, cut.c
 *
 * Places are given as addresses throughout. A section that has none, as in an object, is lent one
 * far from all others, so that objects and linked files go through the same code. */
#pragma once

#include "container/offload.h"
#include "prune/choose.h"
#include "prune/edits.h"

enum { POINTER_SIZE = 8 }; /* containers move only in 64-bit hosts */

enum freedom {
    MOVABLE, /* every reference to it is known and can follow */
    PINNED,  /* something else knows its address and perhaps its size; its contents may shrink */
    FROZEN,  /* something knows a place inside it */
};

/* A container, before and after. */
struct piece {
    uint64_t from, to;
    const struct container *container;
    enum freedom freedom;
    bool is_reached;   /* by a wrapper, a descriptor or an exported symbol */
    bool is_described; /* by one of libomptarget's descriptors */
    bool cannot_grow;
    bool changed;
    struct rope contents;     /* empty if the container goes */
    uint64_t total_size;      /* of an offload binary, as its header now gives it */
    struct stored_at *images; /* of an offload binary that was rewritten: where each slot now is */
};

/* A section or a bare file of containers; or one container among other data. */
struct site {
    uint64_t address, alignment;
    span bytes;
    size_t section_index;
    bool is_loaded, in_data, changed;
    struct {
        struct piece *items;
        size_t count;
    } pieces;
    uint64_t start; /* the new address of `contents` */
    struct rope contents;
};

enum evidence {
    SEEN_IN_RELOCATION,
    SEEN_IN_DEBUG_INFO, /* a relocation that nothing depends on at run time */
    SEEN_IN_WORD,       /* in a file with fixed addresses; it may be just a number */
    SEEN_IN_CODE,
};

struct reference {
    uint64_t place, target, new_target;
    uint64_t word_at, addend_at; /* the file offsets that hold it, or 0 */
    /* The symbol that the addend counts from, if that is in a site. */
    const struct site *base_site;
    uint64_t base;
    bool base_is_section;
    bool is_claimed; /* as part of a wrapper or descriptor */
    enum evidence evidence;
};

/* libomptarget's list of a program's images. */
struct descriptor {
    uint64_t address, rows_at;
    uint64_t sizes_at;               /* offkit's own parallel array of unpacked sizes, or 0 */
    uint64_t values_at, value_count; /* offkit's own records of values in the images */
    size_t row_count;                /* with the spare rows that an earlier pruning left */
    bool whole;                      /* rows span containers, as before LLVM 18, and not images */
    offkit_images images;
};

/* The records of register/stub.h, in a 64-bit host. */
enum { DESCRIPTOR_ROWS = 8, DESCRIPTOR_ENTRIES = 16 };
enum { MODULE_ENTRIES = 8, MODULE_SIZES = 48, MODULE_VALUES = 56, MODULE_VALUE_COUNT = 64 };
enum { VALUE_IMAGE = 8, VALUE_SIZE = 32 };
enum { ROW_ENTRIES = 16, ROW_SIZE = 32, MOST_ROWS = 256 };

static inline uint64_t row_address(const struct descriptor *descriptor, size_t row)
{
    return descriptor->rows_at + row * ROW_SIZE;
}

/* A member of an archive, or the whole file. */
struct host {
    struct arena *arena;
    const struct member *member;
    VEC(struct site) sites;           /* by address */
    VEC(struct reference) references; /* by place */
    VEC(struct descriptor) descriptors;
    const struct container *bundle; /* the object form, which is sections of its own */
};

struct plan {
    struct arena *arena;
    const offkit_file *file;
    const offkit_prune_options *options;
    struct audience audience;
    offkit_fate *fates;   /* for each image */
    struct piece *pieces; /* for each container */
    struct host *hosts;   /* for each member */
};

static inline bool is_linked(const struct host *host)
{
    return host->member->is_host && host->member->elf.type != ET_REL;
}

static inline uint64_t site_end(const struct site *site)
{
    return site->address + site->bytes.size;
}

/* sites.c */
offkit_status plan_sites(struct plan *plan, offkit_error *err);
uint64_t section_address(const struct elf *elf, size_t index);
/* The offset in the host of `size` bytes at an address, or 0 if the file does not hold them. */
uint64_t offset_of_address(const struct elf *elf, uint64_t address, uint64_t size);
/* The number stored at an address, or 0. */
uint64_t load_at(const struct host *host, uint64_t address, unsigned width);
/* The site that holds the address or ends at it, and the last of its pieces that begins at or
 * before it. Either may be NULL. */
struct site *site_at(const struct host *host, uint64_t address);
struct piece *piece_at(const struct site *site, uint64_t address);
/* The address of an image's stored bytes. */
uint64_t image_address(const struct piece *piece, const offkit_image *image);
/* Where a symbol is, and the site that holds it or NULL. */
struct site *site_of_symbol(const struct host *host, const struct elf_symbol *symbol,
                            uint64_t *address);

/* references.c and code.c */
bool references_are_readable(const struct elf *elf);
offkit_status gather_references(struct host *host, offkit_error *err);
offkit_status gather_code_references(struct host *host, offkit_error *err);
/* The first reference stored at a place, or NULL. Any others follow it. */
struct reference *reference_at(const struct host *host, uint64_t place);

/* claims.c */
offkit_status survey_host(struct host *host, offkit_error *err);

/* fates.c */
void choose_all(struct plan *plan);

/* shrink.c */
offkit_status kept_slots(struct arena *arena, const struct plan *plan,
                         const struct container *container, offkit_images *slots,
                         offkit_error *err);
offkit_status shrink_pieces(struct plan *plan, offkit_error *err);
offkit_status pack_site(const struct host *host, struct site *site, offkit_error *err);

/* follow.c */
void follow_moves(const struct plan *plan, const struct host *host, struct edits *edits);

/* cut.c: replaces the sites that are whole sections. */
offkit_status cut_linked_file(const struct host *host, struct edits *edits, offkit_error *err);

/* members.c */
offkit_status write_members(struct plan *plan, struct rope *out, bool *changed, offkit_error *err);
