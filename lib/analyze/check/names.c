/* The names that images define, numbered so that sets of them are cheap to compare. */
#include "analyze/check/answer.h"

/* One image's names, each ended by a NUL. */
struct text_lists {
    struct buffer kernels, variables;
    bool is_known;
};

static offkit_status list_names(void *context, size_t position, const offkit_image *image,
                                span bytes, offkit_error *err)
{
    struct text_lists *lists = (struct text_lists *)context + position;
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_symbols symbols = {0};
    if (image->kind != OFFKIT_KIND_UNKNOWN)
        TRY(image_symbols(&arena, bytes, &symbols, err));
    lists->is_known = symbols.known;
    FOR_EACH (item, symbols) {
        const offkit_symbol *symbol = *item;
        if (symbol->kind == OFFKIT_SYMBOL_KERNEL)
            buffer_append(&lists->kernels, symbol->name, strlen(symbol->name) + 1);
        else if (symbol->kind == OFFKIT_SYMBOL_VARIABLE && symbol->space != OFFKIT_SPACE_SHARED)
            buffer_append(&lists->variables, symbol->name, strlen(symbol->name) + 1);
    }
    return OFFKIT_OK;
}

static offkit_status number_names(struct arena *arena, struct names *names, span texts,
                                  const size_t **items, size_t *count, offkit_error *err)
{
    VEC(size_t) numbers = {0};
    for (const char *text; (text = span_string(texts, 0));) {
        span name = span_of_string(text);
        size_t *number = map_at(arena, &names->numbers, name);
        NEED(number);
        if (*number == MAP_MISSING) {
            *number = names->texts.count;
            NEED(PUSH(arena, &names->texts, text));
        }
        NEED(PUSH(arena, &numbers, *number));
        texts = span_from(texts, name.size + 1);
    }
    *items = numbers.items;
    *count = numbers.count;
    return OFFKIT_OK;
}

/* Takes over the lists, even on failure. */
static offkit_status keep_names(struct arena *arena, struct names *names, struct text_lists *lists,
                                struct image_names *kept, offkit_error *err)
{
    span kernels, variables;
    bool has_kernels = arena_adopt(arena, &lists->kernels, &kernels);
    NEED(arena_adopt(arena, &lists->variables, &variables) && has_kernels);
    *kept = (struct image_names){true, lists->is_known, !kernels.size};
    TRY(number_names(arena, names, variables, &kept->variables, &kept->variable_count, err));
    kept->items = kept->variables;
    kept->count = kept->variable_count;
    return kernels.size ? number_names(arena, names, kernels, &kept->items, &kept->count, err)
                        : OFFKIT_OK;
}

static bool is_wanted(const struct fit *fit, size_t image, enum names_of which)
{
    return which == OF_ALL || (image == fit->image &&
                               (which == OF_LOADED ? is_loaded(fit) : fit->outcome == FITS_NOT));
}

offkit_status names_read(struct names *names, const struct trial *trial, enum names_of which,
                         offkit_error *err)
{
    struct check *check = trial->check;
    struct arena *arena = &check->scratch;
    VEC(const offkit_image *) wanted = {0};
    VEC(size_t) places = {0};
    if (!names->of_image)
        NEED(names->of_image = NEW(arena, struct image_names, check->images.count));
    FOR_EACH (unit, check->units) {
        const struct fit *fit = &trial->fits[unit - check->units.items];
        for (size_t i = unit->first; i < unit->first + unit->images.count; i++)
            if (is_wanted(fit, i, which) && !names->of_image[i].is_read)
                NEED(PUSH(arena, &wanted, check->images.items[i]) && PUSH(arena, &places, i));
    }

    struct text_lists *lists = NEW(arena, struct text_lists, wanted.count);
    NEED(lists);
    offkit_status status = offkit_visit((offkit_images){wanted.items, wanted.count}, check->jobs,
                                        list_names, lists, err);
    for (size_t i = 0; i < places.count; i++) {
        if (!status)
            status = keep_names(arena, names, &lists[i], &names->of_image[places.items[i]], err);
        buffer_free(&lists[i].kernels);
        buffer_free(&lists[i].variables);
    }
    return status;
}
