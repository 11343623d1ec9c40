/* Whether the symbols that a host registers are in its images.
 *
 * Nothing says which unit an entry is for, and a program may have many. So an entry is sound if any
 * one group of its runtime's images has it throughout. A group is a container, or those of a unit's
 * offload binaries that define entries in common: unrelated ones can end up side by side. */
#include "analyze/check/whole.h"

#include "register/stub.h"

offkit_status gather_entries(struct check *check, struct wanted *wanted, offkit_error *err)
{
    const offkit_file *file = check->file;
    NEED(wanted->of_member = NEW(&check->scratch, entry_list, file->members.count));
    for (size_t i = 0; i < file->members.count; i++) {
        const struct member *member = file->members.items[i];
        TRY_AT(entries_of_member(&check->scratch, member, &wanted->of_member[i], err), "%s",
               member_place(file, member).text);
        TRY_AT(entries_from_stubs(&check->scratch, member, &wanted->of_member[i], err), "%s",
               member_place(file, member).text);
        FOR_EACH (entry, wanted->of_member[i]) {
            size_t next = wanted->numbers.count;
            size_t *number =
                map_at(&check->scratch, &wanted->numbers, span_of_string((*entry)->name));
            NEED(number);
            *number = MIN_OF(*number, next);
        }
    }
    return OFFKIT_OK;
}

/* How one group defines one name. */
struct candidate {
    size_t group; /* the place of its first image */
    size_t image; /* the first that has the name */
    struct definition definition;
    size_t dissenter; /* an image that has it otherwise, or SIZE_MAX */
    struct definition dissent;
    size_t last_image, image_count;
    size_t previous; /* the name's earlier candidate, or MAP_MISSING */
};

struct group {
    size_t leader;      /* the place of the group's first image */
    size_t image_count; /* in the leader: how many can be listed */
};

/* The images of one runtime in one host. */
struct pool {
    struct arena arena;
    struct check *check;
    const struct examination *examinations;
    size_t first;         /* of the member's images */
    struct group *groups; /* for each of those */
    struct map latest;    /* the bytes of a name's number, to its last candidate */
    VEC(struct candidate) candidates;
    size_t images;
    bool has_unlisted, awaits_link;
};

static void pool_free(struct pool *pool)
{
    arena_free(&pool->arena);
}

static struct group *group_at(const struct pool *pool, size_t image)
{
    return &pool->groups[image - pool->first];
}

static span key_of(const size_t *name)
{
    return span_of(name, sizeof *name);
}

/* The group of an earlier image of the unit that shares a container or a name with this one. */
static size_t find_leader(const struct pool *pool, const struct unit *unit, size_t image)
{
    const offkit_image *const *images = pool->check->images.items;
    if (image > unit->first && images[image]->container == images[image - 1]->container)
        return group_at(pool, image - 1)->leader;
    FOR_EACH (definition, pool->examinations[image].definitions) {
        size_t latest = map_get(&pool->latest, key_of(&definition->name));
        if (latest != MAP_MISSING && pool->candidates.items[latest].group >= unit->first)
            return pool->candidates.items[latest].group;
    }
    return image;
}

static offkit_status add_definition(struct pool *pool, size_t image,
                                    const struct definition *definition, offkit_error *err)
{
    size_t leader = group_at(pool, image)->leader;
    size_t *latest = map_at(&pool->arena, &pool->latest, key_of(&definition->name));
    NEED(latest);
    if (*latest == MAP_MISSING || pool->candidates.items[*latest].group != leader) {
        NEED(PUSH(&pool->arena, &pool->candidates,
                  (struct candidate){leader, image, *definition, SIZE_MAX, .last_image = SIZE_MAX,
                                     .previous = *latest}));
        *latest = pool->candidates.count - 1;
    }
    struct candidate *candidate = &pool->candidates.items[*latest];
    bool is_variable = definition->kind == OFFKIT_SYMBOL_VARIABLE;
    if (definition->kind != candidate->definition.kind ||
        (is_variable && definition->size != candidate->definition.size)) {
        candidate->dissenter = image;
        candidate->dissent = *definition;
    }
    candidate->image_count += candidate->last_image != image;
    candidate->last_image = image;
    return OFFKIT_OK;
}

/* Not every compiler's SPIR-V exports the variables that the host has entries for. */
static bool is_comparable(const struct pool *pool, size_t image)
{
    return pool->examinations[image].is_listed &&
           pool->check->images.items[image]->kind != OFFKIT_KIND_SPIRV;
}

static offkit_status add_unit(struct pool *pool, const struct unit *unit, offkit_error *err)
{
    for (size_t image = unit->first; image < unit->first + unit->images.count; image++) {
        size_t leader = find_leader(pool, unit, image);
        *group_at(pool, image) = (struct group){leader};
        pool->images++;
        if (!is_comparable(pool, image)) {
            pool->has_unlisted = true;
            continue;
        }
        group_at(pool, leader)->image_count++;
        FOR_EACH (definition, pool->examinations[image].definitions)
            TRY(add_definition(pool, image, definition, err));
    }
    return OFFKIT_OK;
}

static offkit_status fill_pool(struct pool *pool, unit_run units, offkit_runtime runtime,
                               offkit_error *err)
{
    if (!units.count)
        return OFFKIT_OK;
    const struct unit *last = &units.items[units.count - 1];
    pool->first = units.items[0].first;
    NEED(pool->groups =
             NEW(&pool->arena, struct group, last->first + last->images.count - pool->first));
    FOR_EACH (unit, units) {
        if (unit->runtime == runtime && unit->awaits_link)
            pool->awaits_link = true;
        else if (unit->runtime == runtime)
            TRY(add_unit(pool, unit, err));
    }
    return OFFKIT_OK;
}

static bool is_code(const offkit_entry *entry)
{
    return entry->kind == OFFKIT_ENTRY_KERNEL || entry->kind == OFFKIT_ENTRY_CONSTRUCTOR ||
           entry->kind == OFFKIT_ENTRY_DESTRUCTOR;
}

static bool states_size(const offkit_entry *entry)
{
    bool is_extern = entry->runtime != OFFKIT_RUNTIME_OPENMP && entry->flags & STUB_EXTERN;
    return !is_code(entry) && !is_extern && entry->kind != OFFKIT_ENTRY_SURFACE &&
           entry->kind != OFFKIT_ENTRY_TEXTURE;
}

/* What is wrong with a candidate for an entry. */
struct flaw {
    enum { SOUND, WRONG_SIZE, WRONG_KIND, LACKING } kind;
    size_t image;
    struct definition definition;
};

static struct flaw compare(const struct pool *pool, const offkit_entry *entry, size_t image,
                           struct definition definition)
{
    /* The host plugin launches any function that it can look up. */
    bool on_cpu = pool->check->images.items[image]->kind == OFFKIT_KIND_ELF;
    bool is_kernel = definition.kind == OFFKIT_SYMBOL_KERNEL ||
                     (on_cpu && definition.kind == OFFKIT_SYMBOL_FUNCTION);
    struct flaw flaw = {SOUND, image, definition};
    if (is_code(entry) ? !is_kernel : definition.kind != OFFKIT_SYMBOL_VARIABLE)
        flaw.kind = WRONG_KIND;
    else if (states_size(entry) && definition.size != entry->size)
        flaw.kind = WRONG_SIZE;
    return flaw;
}

static struct flaw find_flaw(const struct pool *pool, const offkit_entry *entry,
                             const struct candidate *candidate)
{
    struct flaw flaw = compare(pool, entry, candidate->image, candidate->definition);
    if (flaw.kind == SOUND && candidate->dissenter != SIZE_MAX)
        flaw = compare(pool, entry, candidate->dissenter, candidate->dissent);
    if (flaw.kind == SOUND &&
        candidate->image_count < group_at(pool, candidate->group)->image_count)
        flaw.kind = LACKING;
    return flaw;
}

static const char *describe(struct pool *pool, const offkit_entry *entry,
                            const struct candidate *candidate, struct flaw flaw)
{
    const offkit_image *image = pool->check->images.items[flaw.image];
    struct arena *arena = &pool->arena;
    if (flaw.kind == WRONG_SIZE)
        return arena_printf(arena, "has %" PRIu64 " bytes, but %" PRIu64 " in image %zu (%.64s)",
                            entry->size, flaw.definition.size, image->index, shown_target(image));
    if (flaw.kind == WRONG_KIND)
        return arena_printf(arena, "is not a %s in image %zu (%.64s)",
                            is_code(entry) ? "kernel" : "variable", image->index,
                            shown_target(image));
    size_t siblings = group_at(pool, candidate->group)->image_count;
    return arena_printf(arena, "is in image %zu (%.64s), but not in %zu of the %zu alternatives",
                        image->index, shown_target(image), siblings - candidate->image_count,
                        siblings);
}

static offkit_status report_entry(struct pool *pool, const offkit_entry *entry,
                                  const struct candidate *candidate, struct flaw flaw,
                                  offkit_error *err)
{
    const char *name = spell_symbol(&pool->arena, entry->name);
    const char *cause = candidate ? describe(pool, entry, candidate, flaw)
                                  : arena_printf(&pool->arena, "is in no %s image",
                                                 offkit_runtime_name(entry->runtime));
    NEED(name && cause);
    offkit_finding finding = {
        flaw.kind == WRONG_SIZE ? OFFKIT_FINDING_SIZE : OFFKIT_FINDING_ENTRY,
        arena_printf(&pool->arena, "the %s entry '%s' %s", offkit_entry_kind_name(entry->kind),
                     name, cause),
        entry->member, candidate ? (int64_t)pool->check->images.items[flaw.image]->index : -1,
        entry->name};
    return add_finding(pool->check, finding, err);
}

static offkit_status check_entry(struct pool *pool, const offkit_entry *entry, size_t name,
                                 offkit_error *err)
{
    /* More groups than this with one name would make the work quadratic. */
    enum { MOST_TRIED = 1000 };
    const struct candidate *candidate = NULL;
    struct flaw flaw = {LACKING};
    size_t next = map_get(&pool->latest, key_of(&name)), tried = 0;
    while (next < pool->candidates.count && flaw.kind != SOUND) {
        if (++tried > MOST_TRIED)
            return OFFKIT_OK;
        candidate = pool->candidates.items + next;
        flaw = find_flaw(pool, entry, candidate);
        next = candidate->previous;
    }
    if (!candidate && pool->has_unlisted)
        return OFFKIT_OK;
    pool->check->report->entries++;
    return flaw.kind == SOUND ? OFFKIT_OK : report_entry(pool, entry, candidate, flaw, err);
}

offkit_status check_entries(struct check *check, const struct wanted *wanted, size_t member_index,
                            unit_run units, const struct examination *examinations,
                            offkit_error *err)
{
    const struct member *member = check->file->members.items[member_index];
    const entry_list *entries = &wanted->of_member[member_index];
    /* A CPU image carries a copy of its host's table, which nothing registers. */
    bool is_image = units.count && units.items[0].container->api.format == OFFKIT_FORMAT_NONE;
    if (!entries->count || is_image)
        return OFFKIT_OK;
    for (unsigned runtime = OFFKIT_RUNTIME_OPENMP; runtime <= OFFKIT_RUNTIME_HIP; runtime++) {
        CLEANUP(pool_free) struct pool pool = {.check = check, .examinations = examinations};
        TRY(fill_pool(&pool, units, (offkit_runtime)runtime, err));
        /* An object's images may be yet to come, from the device link. */
        if (member->elf.type == ET_REL && (pool.awaits_link || !pool.images))
            continue;
        FOR_EACH (item, *entries) {
            const offkit_entry *entry = *item;
            if (entry->runtime == runtime && entry->kind != OFFKIT_ENTRY_UNKNOWN &&
                entry->kind != OFFKIT_ENTRY_REQUIRES)
                TRY(check_entry(&pool, entry,
                                map_get(&wanted->numbers, span_of_string(entry->name)), err));
        }
    }
    return OFFKIT_OK;
}
