/* What is lost with the units that a GPU cannot load, and whether that looks intended. */
#include "analyze/check/answer.h"

#include "support/text.h"

#include <stdlib.h>

enum { MANY_TARGETS = 4, MOST_TARGETS = 24, LONGEST_TARGET = 64 };

/* nvcc gives even a source with no device code an image, of about 2 KiB. */
#define LARGEST_BLANK (16 * KIB)

enum standing { ABSENT, LISTED, PROVIDED };

typedef VEC(const char *) name_list;

struct draft {
    offkit_gap gap;
    name_list kernels, variables;
    size_t breadth, order;
};

struct gap_search {
    struct trial *trial;
    struct names *names;
    uint8_t *standings; /* by name; NULL if no names were read */
    size_t widest;      /* the most targets that a natively loaded unit has */
    bool picks_by_gpu;  /* no GPU loads the whole file */
    struct map by_cause;
    VEC(struct draft) drafts;
};

struct targets {
    const char *items[MOST_TARGETS];
    size_t count;
    bool has_more;
    bool are_exclusive; /* each has `a` or `f` */
};

static struct targets targets_of(const struct unit *unit)
{
    struct targets targets = {.are_exclusive = true};
    FOR_EACH (image, unit->images) {
        const char *name = shown_target(*image);
        size_t i = 0;
        while (i < targets.count && !same_text(targets.items[i], name))
            i++;
        targets.has_more |= i == MOST_TARGETS;
        if (i < targets.count || i == MOST_TARGETS)
            continue;
        struct target target;
        target_parse(name, &target);
        targets.are_exclusive &= target.suffix != 0;
        targets.items[targets.count++] = name;
    }
    return targets;
}

static void append_reason(struct buffer *out, const struct trial *trial, const struct fit *fit)
{
    if (fit->image == SIZE_MAX || fit->obstacle) {
        buffer_puts(out, fit->obstacle ? fit->obstacle : "the container is empty");
        return;
    }
    const offkit_image *image = trial->check->images.items[fit->image];
    struct target nearest = image_target(image);
    if (nearest.vendor == trial->gpu.vendor)
        buffer_puts(out, target_refusal(&trial->gpu, &nearest).text);
    else if (nearest.vendor)
        buffer_printf(out, "the code is for %s GPUs",
                      nearest.vendor == VENDOR_AMD ? "AMD" : "NVIDIA");
    else
        buffer_printf(out, "the code is for %s%.*s",
                      image->kind == OFFKIT_KIND_ELF ? "a CPU, " : "", LONGEST_TARGET,
                      shown_target(image));
}

/* A library that is tuned for each GPU has general code, built for all its targets, and variants
 * for a few. Missing a variant is harmless if the general code loads, and if the variant was
 * clearly never meant for every GPU. */
static bool is_specialized(const struct gap_search *search, const struct unit *unit,
                           const struct targets *targets, const struct fit *fit)
{
    struct target first;
    /* Only its host's own code loads a container among data, however many targets it has. */
    size_t breadth = unit->container->in_data ? 1 : targets->count;
    if (fit->obstacle || !targets->count || breadth > search->widest)
        return false;
    /* Code for one older GPU, without PTX, amid code for many. */
    target_parse(targets->items[0], &first);
    bool is_legacy = targets->count == 1 && search->widest >= MANY_TARGETS && first.sm &&
                     first.sm < search->trial->gpu.sm;
    return targets->are_exclusive || search->picks_by_gpu || is_legacy;
}

static offkit_status find_draft(struct gap_search *search, const struct unit *unit,
                                const struct fit *fit, struct draft **draft, offkit_error *err)
{
    struct check *check = search->trial->check;
    CLEANUP(buffer_free) struct buffer cause = {0};
    struct targets targets = targets_of(unit);
    for (size_t i = 0; i < targets.count; i++)
        buffer_printf(&cause, "%s%.*s", i ? ", " : "", LONGEST_TARGET, targets.items[i]);
    buffer_puts(&cause, targets.has_more ? " and more" : "");
    buffer_fill(&cause, 0, 1);
    size_t reason_at = cause.size;
    append_reason(&cause, search->trial, fit);
    NEED(!cause.failed);

    size_t index = map_get(&search->by_cause, span_of(cause.data, cause.size));
    if (index == MAP_MISSING) {
        const char *kept = arena_string(check->arena, span_of(cause.data, cause.size));
        index = search->drafts.count;
        NEED(kept && map_put(&check->scratch, &search->by_cause, span_of(kept, cause.size), index));
        offkit_gap gap = {.targets = kept,
                          .reason = kept + reason_at,
                          .specialized = is_specialized(search, unit, &targets, fit)};
        if (targets.count)
            gap.nearest = check_keep(check, shown_target(check->images.items[fit->image]));
        NEED(PUSH(&check->scratch, &search->drafts,
                  (struct draft){gap, .breadth = targets.count, .order = index}));
    }
    *draft = &search->drafts.items[index];
    return OFFKIT_OK;
}

/* Lists the lost names of one of a unit's images, in a draft that is found at the first. */
static offkit_status add_lost(struct gap_search *search, const struct unit *unit,
                              const struct fit *fit, const struct image_names *own,
                              struct draft **draft, offkit_error *err)
{
    struct check *check = search->trial->check;
    FOR_EACH (name, *own) {
        if (search->standings[*name] == PROVIDED)
            continue;
        if (!*draft)
            TRY(find_draft(search, unit, fit, draft, err));
        if (search->standings[*name] == ABSENT)
            NEED(PUSH(check->arena, own->are_variables ? &(*draft)->variables : &(*draft)->kernels,
                      check_keep(check, search->names->texts.items[*name])));
        search->standings[*name] = LISTED;
    }
    return OFFKIT_OK;
}

static offkit_status add_unit(struct gap_search *search, const struct unit *unit,
                              const struct fit *fit, offkit_error *err)
{
    const struct image_names *of_image = search->names->of_image;
    offkit_answer *answer = search->trial->answer;
    struct draft *draft = NULL;
    if (!search->standings || fit->image == SIZE_MAX || !of_image[fit->image].is_known)
        TRY(find_draft(search, unit, fit, &draft, err));
    for (size_t i = unit->first; search->standings && i < unit->first + unit->images.count; i++)
        if (i == fit->image || search->trial->check->kernel_glob)
            TRY(add_lost(search, unit, fit, &of_image[i], &draft, err));
    if (draft)
        draft->gap.containers++;
    ++*(draft ? &answer->missing : &answer->covered);
    return OFFKIT_OK;
}

/* How many of a unit's images have a name that is not provided. */
static size_t count_lacked(const struct gap_search *search, const struct unit *unit)
{
    size_t count = 0;
    for (size_t i = unit->first; i < unit->first + unit->images.count; i++) {
        bool is_lacked = false;
        FOR_EACH (name, search->names->of_image[i])
            is_lacked |= search->standings[*name] != PROVIDED;
        count += is_lacked;
    }
    return count;
}

/* Names that are not asked about count as provided, and units with no others are set aside. */
static offkit_status set_unasked_aside(struct gap_search *search, offkit_error *err)
{
    struct check *check = search->trial->check;
    struct names *names = search->names;
    TRY(names_read(names, search->trial, OF_ALL, err));
    NEED(search->standings = NEW(&check->scratch, uint8_t, names->texts.count));
    for (size_t name = 0; name < names->texts.count; name++)
        if (!offkit_name_matches(check->kernel_glob, names->texts.items[name]))
            search->standings[name] = PROVIDED;
    for (size_t i = 0; i < check->images.count; i++)
        for (size_t j = 0; j < names->of_image[i].variable_count; j++)
            search->standings[names->of_image[i].variables[j]] = PROVIDED;
    check->report->images = 0;
    for (size_t i = 0; i < check->units.count; i++) {
        struct fit *fit = &search->trial->fits[i];
        size_t count =
            fit->outcome == FITS_SPARE ? 0 : count_lacked(search, &check->units.items[i]);
        check->report->images += count;
        if (!count)
            *fit = (struct fit){FITS_UNASKED, SIZE_MAX};
    }
    return OFFKIT_OK;
}

/* A runtime looks for a kernel only in the image that it chose, though others may have it. An
 * image that cannot be listed is taken to have all that the others have. */
static offkit_status weigh_asked_kernels(struct gap_search *search, bool *runs, offkit_error *err)
{
    struct check *check = search->trial->check;
    TRY(set_unasked_aside(search, err));
    const struct image_names *of_image = search->names->of_image;
    FOR_EACH (unit, check->units) {
        const struct fit *fit = &search->trial->fits[unit - check->units.items];
        for (size_t i = unit->first; is_loaded(fit) && i < unit->first + unit->images.count; i++) {
            if (i != fit->image && of_image[fit->image].is_known)
                continue;
            FOR_EACH (name, of_image[i]) {
                *runs |= search->standings[*name] != PROVIDED;
                search->standings[*name] = PROVIDED;
            }
        }
    }
    FOR_EACH (unit, check->units) {
        struct fit *fit = &search->trial->fits[unit - check->units.items];
        if (!is_loaded(fit) || !count_lacked(search, unit))
            continue;
        fit->outcome = FITS_NOT;
        NEED(fit->obstacle =
                 arena_printf(&check->scratch,
                              "the GPU loads the image for %.*s, and only others have the kernel",
                              LONGEST_TARGET, shown_target(check->images.items[fit->image])));
    }
    if (!*runs)
        search->standings = NULL;
    return OFFKIT_OK;
}

/* Reads what is missing, and then, only if that is something, what is provided. */
static offkit_status weigh_names(struct gap_search *search, bool *runs, offkit_error *err)
{
    const struct trial *trial = search->trial;
    struct check *check = trial->check;
    struct names *names = search->names;
    const struct fit *end = trial->fits + check->units.count;
    bool lacks_names = false, lacks_kernels = false, has_kernels = false;
    TRY(names_read(names, trial, OF_MISSING, err));
    for (const struct fit *fit = trial->fits; fit < end; fit++) {
        if (fit->outcome != FITS_NOT || fit->image == SIZE_MAX)
            continue;
        lacks_names |= names->of_image[fit->image].count > 0;
        lacks_kernels |= !names->of_image[fit->image].are_variables;
    }
    if (lacks_names)
        TRY(names_read(names, trial, OF_LOADED, err));
    NEED(search->standings = NEW(&check->scratch, uint8_t, names->texts.count));
    for (const struct fit *fit = trial->fits; lacks_names && fit < end; fit++) {
        if (!is_loaded(fit))
            continue;
        const struct image_names *own = &names->of_image[fit->image];
        has_kernels |= !own->is_known || !own->are_variables;
        FOR_EACH (name, *own)
            search->standings[*name] = PROVIDED;
        for (size_t i = 0; i < own->variable_count; i++)
            search->standings[own->variables[i]] = PROVIDED;
    }
    *runs &= has_kernels || !lacks_kernels;
    if (lacks_names && !*runs) /* everything is missing, which needs no list */
        search->standings = NULL;
    return OFFKIT_OK;
}

static int compare_drafts(const void *a, const void *b)
{
    const struct draft *first = a, *second = b;
    if (first->gap.specialized != second->gap.specialized)
        return first->gap.specialized ? 1 : -1;
    if (!first->gap.specialized && first->breadth != second->breadth)
        return first->breadth > second->breadth ? -1 : 1;
    if (first->kernels.count != second->kernels.count)
        return first->kernels.count > second->kernels.count ? -1 : 1;
    if (first->gap.containers != second->gap.containers)
        return first->gap.containers > second->gap.containers ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

static offkit_status publish(struct gap_search *search, offkit_error *err)
{
    offkit_answer *answer = search->trial->answer;
    offkit_gap *gaps = NEW(search->trial->check->arena, offkit_gap, search->drafts.count);
    NEED(gaps);
    answer->gaps = gaps;
    if (search->drafts.count)
        qsort(search->drafts.items, search->drafts.count, sizeof(struct draft), compare_drafts);
    FOR_EACH (draft, search->drafts) {
        draft->gap.kernels = (offkit_names){draft->kernels.items, draft->kernels.count};
        draft->gap.variables = (offkit_names){draft->variables.items, draft->variables.count};
        gaps[answer->gap_count++] = draft->gap;
    }
    return OFFKIT_OK;
}

/* Reads names only if the labels leave a doubt. */
static offkit_status weigh_units(struct gap_search *search, bool *runs, offkit_error *err)
{
    const struct check *check = search->trial->check;
    bool has_gaps = false, may_be_blank = true;
    for (size_t i = 0; i < check->units.count; i++) {
        const struct fit *fit = &search->trial->fits[i];
        *runs |= is_loaded(fit);
        has_gaps |= fit->outcome == FITS_NOT;
        may_be_blank &=
            fit->image != SIZE_MAX && check->images.items[fit->image]->size <= LARGEST_BLANK;
    }
    return has_gaps && (*runs || may_be_blank) ? weigh_names(search, runs, err) : OFFKIT_OK;
}

offkit_status find_gaps(struct trial *trial, struct names *names, bool *runs, offkit_error *err)
{
    const struct check *check = trial->check;
    struct gap_search search = {trial, names};
    *runs = false;
    TRY(check->kernel_glob ? weigh_asked_kernels(&search, runs, err)
                           : weigh_units(&search, runs, err));
    if (search.standings) {
        search.picks_by_gpu = !one_gpu_loads_all(trial);
        for (size_t i = 0; i < check->units.count; i++)
            if (trial->fits[i].outcome == FITS_NATIVE || trial->fits[i].outcome == FITS_LINK)
                search.widest = MAX_OF(search.widest, targets_of(&check->units.items[i]).count);
    }
    for (size_t i = 0; i < check->units.count; i++)
        if (trial->fits[i].outcome == FITS_NOT)
            TRY(add_unit(&search, &check->units.items[i], &trial->fits[i], err));
    return publish(&search, err);
}
