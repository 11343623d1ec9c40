/* The tree of rows. */
#include "analyze/size/measure.h"

#include "base/names.h"

#include <stdlib.h>

static const char *const view_names[] = {"arch",    "kind",     "file",  "member",
                                         "section", "template", "kernel"};

static const struct {
    const char *word, *phrase;
} contents[] = {
    {"named"},
    {"functions", "(device functions)"},
    {"variables", "(device variables)"},
    {"debug", "(device debug information)"},
    {"rest", "(rest of the images)"},
    {"opaque", "(images with no readable kernels)"},
    {"unselected", "(not selected)"},
    {"containers", "(container headers and padding)"},
    {"host", "(host code and data)"},
    {"other_files", "(files with no device code)"},
};

const char *offkit_view_name(offkit_view view)
{
    return (size_t)view < COUNT_OF(view_names) ? view_names[view] : NULL;
}

offkit_status offkit_view_parse(const char *word, offkit_view *view, offkit_error *err)
{
    unsigned index;
    TRY(parse_name(word, "view", view_names, COUNT_OF(view_names), &index, err));
    *view = (offkit_view)index;
    return OFFKIT_OK;
}

const char *offkit_content_name(offkit_content content)
{
    return (size_t)content < COUNT_OF(contents) ? contents[content].word : NULL;
}

/* These three return NULL when memory runs out. */
static struct row *add_row(struct arena *arena, struct row *parent, offkit_content content,
                           const char *name)
{
    struct row *row = NEW(arena, struct row, 1);
    if (!row || !name || !PUSH(arena, &parent->rows, row))
        return NULL;
    row->api = (offkit_size_row){content, name};
    return row;
}

static struct row *named_row(struct arena *arena, struct row *parent, const char *name)
{
    size_t known = map_get(&parent->by_name, span_of_string(name));
    if (known != MAP_MISSING)
        return parent->rows.items[known];
    size_t place = parent->rows.count;
    struct row *row = add_row(arena, parent, OFFKIT_CONTENT_NAMED, arena_strdup(arena, name));
    return row && map_put(arena, &parent->by_name, span_of_string(row->api.name), place) ? row
                                                                                         : NULL;
}

static struct row *unnamed_row(struct arena *arena, struct row *parent, offkit_content content)
{
    if (!parent->unnamed[content])
        parent->unnamed[content] = add_row(arena, parent, content, contents[content].phrase);
    return parent->unnamed[content];
}

static void add_to(struct row *row, const struct share *share, size_t count)
{
    row->api.stored += share->stored;
    row->api.unpacked += share->unpacked;
    row->api.count += count;
}

offkit_status count_share(struct measurement *measurement, const struct share *share,
                          offkit_error *err)
{
    struct row *row = &measurement->total;
    if (!share->stored && !share->unpacked && !share->images && !share->kernels)
        return OFFKIT_OK;
    add_to(row, share, 0);
    bool is_in_kernel = false;
    for (size_t i = 0; i < measurement->options.view_count && !row->api.content; i++) {
        offkit_view view = measurement->options.views[i];
        const char *name = share->names[view];
        NEED(row = name ? named_row(&measurement->arena, row, name)
                        : unnamed_row(&measurement->arena, row, share->content));
        is_in_kernel |= view >= OFFKIT_VIEW_TEMPLATE;
        bool is_left_out = share->content == OFFKIT_CONTENT_UNSELECTED ||
                           share->content == OFFKIT_CONTENT_OTHER_FILES;
        add_to(row, share, is_in_kernel ? share->kernels : name && is_left_out ? 0 : share->images);
    }
    return OFFKIT_OK;
}

static int compare_rows(const void *a, const void *b)
{
    const offkit_size_row *first = *(const offkit_size_row *const *)a;
    const offkit_size_row *second = *(const offkit_size_row *const *)b;
    if (first->content != second->content)
        return first->content < second->content ? -1 : 1;
    if (first->stored != second->stored)
        return first->stored > second->stored ? -1 : 1;
    return strcmp(first->name, second->name);
}

void sort_rows(struct row *row)
{
    if (row->rows.count)
        qsort((void *)row->rows.items, row->rows.count, sizeof(struct row *), compare_rows);
    row->api.rows = (const offkit_size_row *const *)row->rows.items;
    row->api.row_count = row->rows.count;
    FOR_EACH (inner, row->rows)
        sort_rows(*inner);
}
