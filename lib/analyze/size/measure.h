/* A measurement in progress. */
#pragma once

#include "analyze/files.h"
#include "base/map.h"

#include <offkit/size.h>

enum { VIEW_COUNT = OFFKIT_VIEW_KERNEL + 1 };

struct row {
    offkit_size_row api;
    struct map by_name; /* to a place in `rows` */
    VEC(struct row *) rows;
    struct row *unnamed[OFFKIT_CONTENT_OTHER_FILES + 1];
};

/* Some bytes, and what they are called in each view. */
struct share {
    const char *names[VIEW_COUNT]; /* NULL where they have no name */
    offkit_content content;        /* what they are in such a view */
    uint64_t stored, unpacked;
    size_t images, kernels;
};

/* A selected image, and its exact part of the file. */
struct item {
    const offkit_image *image;
    struct share share;
};

struct measurement {
    offkit_sizes api;
    struct arena arena;
    struct row total;
    offkit_size_options options;
    offkit_selector selector;
    VEC(offkit_error) problems;
    struct arena scratch; /* holds the open files */
    VEC(struct item) items;
    VEC(const offkit_image *) images; /* those of the items */
};

/* Adds the share to a row of each view, for as long as it has names. */
offkit_status count_share(struct measurement *measurement, const struct share *share,
                          offkit_error *err);
void sort_rows(struct row *row);

/* Counts the items kernel by kernel. */
offkit_status count_kernels(struct measurement *measurement, offkit_error *err);
offkit_status find_duplicates(struct measurement *measurement, offkit_error *err);

/* Divides `total` in proportion to sizes that add up to `whole`. Rounding the running sum, rather
 * than each part, makes the parts add up exactly. */
struct divider {
    uint64_t total, whole;
    uint64_t seen, given;
};

static inline uint64_t divide(struct divider *divider, uint64_t size)
{
    uint64_t before = divider->given;
    divider->seen += size;
    double due = (double)divider->total * (double)divider->seen / (double)MAX_OF(divider->whole, 1);
    if (divider->seen >= divider->whole)
        divider->given = divider->total;
    else if (divider->total == divider->whole)
        divider->given = divider->seen;
    else
        divider->given = MIN_OF((uint64_t)due, divider->total);
    return divider->given - before;
}
