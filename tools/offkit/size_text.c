#include "size.h"

#include "listing.h"
#include "table.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

enum { BAR_WIDTH = 12, MOST_COPIES = 3 };

struct printer {
    struct table table;
    const offkit_size_options *options;
    size_t most;
    uint64_t total, largest;
    bool has_blocks; /* the terminal shows Unicode */
};

static bool locale_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return is_utf8;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static void add_bar(struct printer *printer, uint64_t size)
{
    static const char *const eighths[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    CLEANUP(buffer_free) struct buffer bar = {0};
    size_t left = (size_t)(percent(size, printer->largest) * (int)(BAR_WIDTH * 8) / 100);
    for (size_t part; left; left -= part) {
        part = MIN_OF(left, (size_t)8);
        buffer_puts(&bar, printer->has_blocks ? eighths[part] : part >= 4 ? "#" : "");
    }
    table_text(&printer->table, buffer_string(&bar));
}

static void add_row(struct printer *printer, const offkit_size_row *row, const char *name,
                    size_t depth)
{
    CLEANUP(buffer_free) struct buffer label = {0};
    struct table *table = &printer->table;
    table_size(table, row->stored);
    table_printf(table, "%.1f%%", percent(row->stored, printer->total));
    add_bar(printer, row->name && !row->content ? row->stored : 0);
    table_size(table, row->unpacked);
    table_number(table, row->count ? (int64_t)row->count : -1);
    buffer_fill(&label, ' ', 2 * depth);
    buffer_puts(&label, name);
    table_text(table, buffer_string(&label));
}

static void add_rows(struct printer *printer, const offkit_size_row *parent, size_t depth)
{
    for (size_t i = 0; i < parent->row_count;) {
        const offkit_size_row *row = parent->rows[i];
        if (i == printer->most && !row->content) {
            CLEANUP(buffer_free) struct buffer name = {0};
            offkit_size_row others = gather_rows(parent, i, &i);
            buffer_printf(&name, "(%zu more)", i - printer->most);
            add_row(printer, &others, buffer_string(&name), depth);
            continue;
        }
        bool is_kernel = printer->options->views[depth] == OFFKIT_VIEW_KERNEL;
        char *demangled = is_kernel ? offkit_demangle(row->name) : NULL;
        add_row(printer, row, demangled ? demangled : row->name, depth);
        offkit_free(demangled);
        add_rows(printer, row, depth + 1);
        i++;
    }
}

static void print_table(struct buffer *out, const offkit_sizes *sizes,
                        const offkit_size_options *options, size_t most)
{
    static const char *const titles[] = {"ARCH",    "KIND",     "FILE",  "MEMBER",
                                         "SECTION", "TEMPLATE", "KERNEL"};
    const struct column columns[] = {
        {"STORED", COLUMN_NUMBER},
        {"SHARE", COLUMN_NUMBER},
        {""},
        {"UNPACKED", COLUMN_NUMBER},
        {"COUNT", COLUMN_NUMBER},
        {titles[options->views[0]], COLUMN_NAME},
    };
    struct printer printer = {TABLE(columns, 0), options, most, sizes->total.stored,
                              .has_blocks = locale_is_utf8()};
    printer.largest = sizes->total.row_count ? sizes->total.rows[0]->stored : 0;
    add_rows(&printer, &sizes->total, 0);
    offkit_size_row total = {.stored = sizes->total.stored, .unpacked = sizes->total.unpacked};
    add_row(&printer, &total, "total", 0);
    table_print(&printer.table, out);
}

static void add_copies(struct table *table, const offkit_duplicate *duplicate, bool names_files)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < MIN_OF(duplicate->copy_count, (size_t)MOST_COPIES); i++) {
        const offkit_copy *copy = &duplicate->copies[i];
        buffer_printf(&text, "%s%s", i ? ", " : "", names_files ? copy->file : "");
        if (copy->member)
            buffer_printf(&text, "(%s)", copy->member);
        buffer_printf(&text, "#%zu", copy->index);
    }
    buffer_puts(&text, duplicate->copy_count > MOST_COPIES ? ", ..." : "");
    table_text(table, buffer_string(&text));
}

static void print_duplicates(struct buffer *out, const offkit_sizes *sizes, size_t most)
{
    static const struct column columns[] = {
        {"WASTED", COLUMN_NUMBER},
        {"COPIES", COLUMN_NUMBER},
        {"SIZE", COLUMN_NUMBER},
        {"KIND"},
        {"TARGET"},
        {"IMAGES", COLUMN_NAME},
    };
    struct table table = TABLE(columns, 2);
    uint64_t wasted = 0, extra = 0;
    for (size_t i = 0; i < sizes->duplicate_count; i++) {
        const offkit_duplicate *duplicate = &sizes->duplicates[i];
        wasted += duplicate->wasted;
        extra += duplicate->copy_count - 1;
        if (i >= most)
            continue;
        table_size(&table, duplicate->wasted);
        table_number(&table, (int64_t)duplicate->copy_count);
        table_size(&table, duplicate->size);
        table_text(&table, offkit_kind_name(duplicate->kind));
        table_text(&table, duplicate->target);
        add_copies(&table, duplicate, sizes->file_count > 1);
    }
    buffer_puts(out, "Duplicates: ");
    append_count(out, extra, "image");
    buffer_printf(out, ", %s.\n", spell_size(wasted).text);
    table_print(&table, out);
    if (sizes->duplicate_count > most)
        buffer_printf(out, "  and %zu more; --top 0 lists them\n", sizes->duplicate_count - most);
}

static void print_pruning(struct buffer *out, const offkit_sizes *sizes, const char *gpu)
{
    uint64_t saved = sizes->pruning.saved_bytes;
    if (!sizes->pruning.files)
        return;
    buffer_puts(out, "Pruning for ");
    append_styled(out, STYLE_BOLD, gpu);
    buffer_puts(out, " would drop ");
    append_count(out, sizes->pruning.dropped_images, "image");
    buffer_printf(out, " and save %s (%.1f%%), leaving %s.\n", spell_size(saved).text,
                  percent(saved, sizes->total.stored),
                  spell_size(sizes->total.stored - saved).text);
}

void print_sizes(struct buffer *out, const offkit_sizes *sizes, const offkit_size_options *options,
                 size_t most)
{
    print_table(out, sizes, options, most);
    buffer_puts(out, "\nDevice code: ");
    append_count(out, sizes->total.count, "image");
    buffer_printf(out, ", %s (%.1f%% of ", spell_size(sizes->device_stored).text,
                  percent(sizes->device_stored, sizes->total.stored));
    append_count(out, sizes->file_count, "file");
    buffer_printf(out, "), %s unpacked.\n", spell_size(sizes->device_unpacked).text);
    print_pruning(out, sizes, options->selector->gpu);
    if (options->find_duplicates)
        print_duplicates(out, sizes, most);
    else if (!options->selector->gpu && sizes->total.count > 1)
        buffer_puts(out, "Add --duplicates to find repeated images, or --gpu to see what pruning "
                         "would save.\n");
}
