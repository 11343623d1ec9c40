/* Which archive members a linker takes. The host's link and each target's go by the same rules. */
#pragma once

#include "base/map.h"
#include "image/linkage.h"

/* Something that is taken whole or not at all. */
struct unit {
    const char *place;
    linkage_list symbols;
    size_t position; /* of its file among the inputs */
    bool taken;
};

struct symbol {
    span name;
    const struct unit *needed_by; /* the first to need it */
    struct unit *offer;           /* would define it, if taken */
    bool is_defined, is_common;
};

struct resolver {
    struct arena *arena;
    bool looks_back; /* see offkit_link_options */
    struct map indices;
    VEC(struct symbol) symbols;
    VEC(struct unit *) taken; /* in order */
    size_t settled;           /* how many of those have had their symbols entered */
};

/* Adds the next input. One that is `lazy` is taken only when it defines something needed. */
offkit_status resolver_add(struct resolver *resolver, struct unit *unit, bool lazy,
                           offkit_error *err);
/* Takes what is still needed from wherever it was offered, as if the inputs were one group. */
offkit_status resolver_finish(struct resolver *resolver, offkit_error *err);
/* NULL if nothing that was added has the name. */
const struct symbol *resolver_find(const struct resolver *resolver, span name);

/* Counts a symbol as defined if it was unresolved, and says whether it was. */
bool resolver_supply(struct resolver *resolver, span name);

static inline bool is_unresolved(const struct symbol *symbol)
{
    return symbol && symbol->needed_by && !symbol->is_defined && !symbol->is_common;
}
