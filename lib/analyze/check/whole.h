/* Checking that a file is whole. */
#pragma once

#include "analyze/check/check.h"
#include "base/map.h"
#include "register/entries.h"

/* An image's symbol that some entry names. */
struct definition {
    size_t name; /* its number in `struct wanted` */
    offkit_symbol_kind kind;
    uint64_t size;
};

/* What was learnt from one image. */
struct examination {
    bool is_listed; /* its symbols are known */
    VEC(struct definition) definitions;
    VEC(offkit_finding) findings;
};

/* The entries of each member, and a number for each of their names. */
struct wanted {
    entry_list *of_member;
    struct map numbers;
};

/* A member's part of the check's units. */
typedef struct {
    const struct unit *items;
    size_t count;
} unit_run;

/* Adds a finding to the report, with copies of its texts. */
offkit_status add_finding(struct check *check, offkit_finding finding, offkit_error *err);
/* A name for messages: demangled, and cut if it is very long. NULL when memory runs out. */
const char *spell_symbol(struct arena *arena, const char *name);

/* Adds the kernels that a host without a table is sure to register. */
offkit_status entries_from_stubs(struct arena *arena, const struct member *member,
                                 entry_list *entries, offkit_error *err);
/* Adds a finding for each symbol that an archive's unlinked device code needs and lacks. */
offkit_status check_library(struct check *check, offkit_error *err);
offkit_status gather_entries(struct check *check, struct wanted *wanted, offkit_error *err);
/* `examinations` has one for each of the check's images. */
offkit_status check_entries(struct check *check, const struct wanted *wanted, size_t member_index,
                            unit_run units, const struct examination *examinations,
                            offkit_error *err);
