#include "size.h"

#include "command.h"
#include "support/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MOST_VIEWS = OFFKIT_VIEW_KERNEL + 1, DEFAULT_TOP = 25 };

static offkit_view views[MOST_VIEWS];
static offkit_size_options options = {sizeof options, views, .selector = &settings.selector};
static const char *page;
static unsigned top = UINT_MAX;

static void add_view(offkit_view view)
{
    if (options.view_count == MOST_VIEWS)
        die_of_usage("--by has too many views");
    views[options.view_count++] = view;
}

static void add_views(const struct flag *flag, const char *value)
{
    (void)flag;
    for (const char *at = value; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        char word[32];
        offkit_view view;
        offkit_error err;
        snprintf(word, sizeof word, "%.*s", (int)MIN_OF(strcspn(at, ","), sizeof word), at);
        check(offkit_view_parse(word, &view, &err), &err);
        add_view(view);
    }
}

static const struct flag flags[] = {
    {"by", 0, "VIEW[,VIEW...]", "arch (default), kind, file, member, section, template, kernel",
     add_views, NULL},
    {"top", 'n', "N", "list the N largest; 0 for all (default: 25; in JSON all)", set_number, &top},
    {"duplicates", 'd', NULL, "find images that are stored more than once", set_switch,
     &options.find_duplicates},
    {"html", 0, "PATH", "write a page with a zoomable treemap; - is standard output", set_text,
     (void *)&page},
    {0},
};

offkit_size_row gather_rows(const offkit_size_row *parent, size_t most, size_t *end)
{
    offkit_size_row others = {0};
    for (*end = most; *end < parent->row_count && !parent->rows[*end]->content; ++*end) {
        others.stored += parent->rows[*end]->stored;
        others.unpacked += parent->rows[*end]->unpacked;
        others.count += parent->rows[*end]->count;
    }
    return others;
}

static void choose_views(struct words operands)
{
    if (options.view_count)
        return;
    if (page && (operands.count > 1 || is_folder(operands.items[0])))
        add_view(OFFKIT_VIEW_FILE);
    add_view(OFFKIT_VIEW_ARCH);
    if (page) {
        add_view(OFFKIT_VIEW_TEMPLATE);
        add_view(OFFKIT_VIEW_KERNEL);
    }
}

static void write_page(const offkit_sizes *sizes, struct words operands)
{
    CLEANUP(buffer_free) struct buffer title = {0};
    offkit_output output = {page};
    offkit_error err;
    const char *first = operands.items[0];
    buffer_puts(&title, *path_base(first) ? path_base(first) : first);
    if (operands.count > 1)
        buffer_printf(&title, " and %zu more", operands.count - 1);
    check(offkit_sizes_write_html(sizes, buffer_string(&title), &output, &err), &err);
}

static void free_sizes(const void *sizes)
{
    offkit_sizes_free((offkit_sizes *)sizes);
}

static enum exit_status run(struct words operands)
{
    if (!operands.count)
        die_of_usage("no file is given");
    if (settings.json && same_text(page, "-"))
        die_of_usage("--json and --html cannot both write to standard output");
    if (page)
        refuse_overwriting(page, operands);
    choose_views(operands);
    options.jobs = settings.jobs;
    options.find_duplicates |= page != NULL;
    offkit_sizes *sizes;
    offkit_error err;
    check(offkit_size_paths(operands.items, operands.count, &options, &sizes, &err), &err);
    at_end(free_sizes, sizes);

    CLEANUP(buffer_free) struct buffer out = {0};
    size_t most = !top || (top == UINT_MAX && settings.json) ? SIZE_MAX
                  : top == UINT_MAX                          ? DEFAULT_TOP
                                                             : top;
    if (page)
        write_page(sizes, operands);
    if (settings.json)
        print_sizes_json(&out, sizes, &options, most);
    else if (!page)
        print_sizes(&out, sizes, &options, most);
    flush(&out);
    for (size_t i = 0; i < sizes->problem_count; i++)
        report("%s", sizes->problems[i].message);
    return sizes->is_damaged ? EXIT_ERROR : sizes->total.count ? EXIT_YES : EXIT_NO;
}

const struct command size_command = {
    "size",
    "show where the bytes go, and with --gpu what pruning would save",
    "[OPTION...] FILE|FOLDER...",
    "offkit size libcusparse.so --gpu sm_90\n"
    "offkit size site-packages/ --by file,arch --duplicates\n"
    "offkit size librocsparse.so --html size.html",
    {flags, json_flags, selector_flags},
    run,
};
