#include "link/resolve.h"

const struct symbol *resolver_find(const struct resolver *resolver, span name)
{
    size_t index = map_get(&resolver->indices, name);
    return index == MAP_MISSING ? NULL : &resolver->symbols.items[index];
}

bool resolver_supply(struct resolver *resolver, span name)
{
    size_t index = map_get(&resolver->indices, name);
    if (index == MAP_MISSING || !is_unresolved(&resolver->symbols.items[index]))
        return false;
    resolver->symbols.items[index].is_defined = true;
    return true;
}

/* Valid until the next call. NULL when memory runs out. */
static struct symbol *intern(struct resolver *resolver, span name)
{
    size_t *index = map_at(resolver->arena, &resolver->indices, name);
    if (index && *index == MAP_MISSING) {
        if (!PUSH(resolver->arena, &resolver->symbols, (struct symbol){name}))
            return NULL;
        *index = resolver->symbols.count - 1;
    }
    return index ? &resolver->symbols.items[*index] : NULL;
}

/* Definitions count at once, so that nothing else is taken for them meanwhile. */
static offkit_status take(struct resolver *resolver, struct unit *unit, offkit_error *err)
{
    unit->taken = true;
    NEED(PUSH(resolver->arena, &resolver->taken, unit));
    FOR_EACH (linkage, unit->symbols) {
        struct symbol *symbol = intern(resolver, linkage->name);
        NEED(symbol);
        symbol->is_defined |= linkage->binding == BINDING_DEFINED;
        symbol->is_common |= linkage->binding == BINDING_COMMON;
    }
    return OFFKIT_OK;
}

static bool wants_offer(const struct symbol *symbol)
{
    return is_unresolved(symbol) && symbol->offer && !symbol->offer->taken;
}

/* Enters the needs of what has been taken, and takes more from the file at `position`. */
static offkit_status settle(struct resolver *resolver, size_t position, offkit_error *err)
{
    while (resolver->settled < resolver->taken.count) {
        const struct unit *unit = resolver->taken.items[resolver->settled++];
        FOR_EACH (linkage, unit->symbols) {
            if (linkage->binding != BINDING_NEEDED)
                continue;
            struct symbol *symbol = intern(resolver, linkage->name);
            NEED(symbol);
            symbol->needed_by = symbol->needed_by ? symbol->needed_by : unit;
            if (wants_offer(symbol) &&
                (resolver->looks_back || symbol->offer->position == position))
                TRY(take(resolver, symbol->offer, err));
        }
    }
    return OFFKIT_OK;
}

static offkit_status offer(struct resolver *resolver, struct unit *unit, bool *is_wanted,
                           offkit_error *err)
{
    FOR_EACH (linkage, unit->symbols) {
        if (!is_definition(linkage))
            continue;
        struct symbol *symbol = intern(resolver, linkage->name);
        NEED(symbol);
        if (!symbol->offer || (!resolver->looks_back && symbol->offer->position != unit->position))
            symbol->offer = unit;
        /* As when Fortran's BLOCK DATA gives a common block its values. */
        bool fills_common =
            symbol->is_common && !symbol->is_defined && linkage->binding == BINDING_DEFINED;
        *is_wanted |= is_unresolved(symbol) || fills_common;
    }
    return OFFKIT_OK;
}

offkit_status resolver_add(struct resolver *resolver, struct unit *unit, bool lazy,
                           offkit_error *err)
{
    bool is_wanted = !lazy;
    if (lazy)
        TRY(offer(resolver, unit, &is_wanted, err));
    if (is_wanted)
        TRY(take(resolver, unit, err));
    return settle(resolver, unit->position, err);
}

offkit_status resolver_finish(struct resolver *resolver, offkit_error *err)
{
    resolver->looks_back = true;
    for (size_t i = 0; i < resolver->symbols.count; i++) {
        if (wants_offer(&resolver->symbols.items[i])) {
            TRY(take(resolver, resolver->symbols.items[i].offer, err));
            TRY(settle(resolver, 0, err));
        }
    }
    return OFFKIT_OK;
}
