/* `ar` archives in the GNU, BSD and thin variants.
 *
 * After the magic, each member is a 60-byte text header and its bytes, padded to an even size.
 * GNU ends a short name with '/', and writes a long one as "/OFFSET" into the member "//". BSD
 * writes "#1/LENGTH" and puts the name before the bytes. A thin archive has GNU's headers, but
 * its names are paths and the bytes stay in those files. */
#pragma once

#include "base/rope.h"

struct archive {
    span bytes, rest, long_names;
    bool is_thin;
};

struct archive_member {
    span header, name;
    span bytes;    /* empty in a thin archive, except for an index */
    bool is_index; /* a table of symbols or names, not a file */
    /* In a thin archive: if not 0, `name` is an ordinary archive, with this member's header at that
     * offset. */
    uint64_t origin;
};

bool archive_is(span bytes);
struct archive archive_open(span bytes);
bool archive_has_more(const struct archive *archive);
offkit_status archive_next(struct archive *archive, struct archive_member *member,
                           offkit_error *err);
/* Opens a thin archive's member. On entry `*name` is its name and `*input` the archive. */
offkit_status archive_load_thin(struct arena *arena, const struct archive_member *member,
                                const char **name, const struct input **input, span *bytes,
                                offkit_error *err);

/* Lays out, in the empty `out`, what takes the place of a member's `bytes`. */
typedef offkit_status archive_rewriter(void *context, span bytes, struct rope *out,
                                       offkit_error *err);
/* Lays out an archive that is not thin, with each member passed through `rewrite`. Members must
 * define the symbols that they did: the index keeps its names, and gets the new offsets. */
offkit_status archive_rewrite(span bytes, archive_rewriter *rewrite, void *context,
                              struct rope *out, offkit_error *err);
