#include "size.h"

#include "command.h"
#include "support/json.h"

struct printer {
    struct json json;
    const offkit_size_options *options;
    size_t most;
};

static void print_figures(struct json *json, const offkit_size_row *row)
{
    json_number(json, "stored_size", row->stored);
    json_number(json, "size", row->unpacked);
    json_number(json, "count", row->count);
}

static void print_others(struct json *json, const offkit_size_row *others)
{
    json_open(json, NULL, '{');
    json_string(json, "name", "(others)");
    json_string(json, "content", "others");
    print_figures(json, others);
    json_close(json, '}');
}

static void print_rows(struct printer *printer, const offkit_size_row *parent, size_t depth)
{
    struct json *json = &printer->json;
    json_open(json, "rows", '[');
    for (size_t i = 0; i < parent->row_count;) {
        const offkit_size_row *row = parent->rows[i];
        if (i == printer->most && !row->content) {
            offkit_size_row others = gather_rows(parent, i, &i);
            print_others(json, &others);
            continue;
        }
        json_open(json, NULL, '{');
        json_string(json, "name", row->name);
        json_string(json, "content", offkit_content_name(row->content));
        print_figures(json, row);
        if (printer->options->views[depth] == OFFKIT_VIEW_KERNEL) {
            char *demangled = offkit_demangle(row->name);
            json_string(json, "demangled", demangled);
            offkit_free(demangled);
        }
        if (row->row_count)
            print_rows(printer, row, depth + 1);
        json_close(json, '}');
        if (json->out->size > MIB)
            flush(json->out);
        i++;
    }
    json_close(json, ']');
}

static void print_duplicate(struct json *json, const offkit_duplicate *duplicate)
{
    json_open(json, NULL, '{');
    json_string(json, "kind", offkit_kind_name(duplicate->kind));
    json_string(json, "target", duplicate->target);
    json_number(json, "size", duplicate->size);
    json_number(json, "wasted", duplicate->wasted);
    json_open(json, "copies", '[');
    for (size_t i = 0; i < duplicate->copy_count; i++) {
        const offkit_copy *copy = &duplicate->copies[i];
        json_open(json, NULL, '{');
        json_string(json, "path", copy->file);
        json_string(json, "member", copy->member);
        json_number(json, "index", copy->index);
        json_number(json, "stored_size", copy->stored);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void print_pruning(struct json *json, const offkit_sizes *sizes, const char *gpu)
{
    json_open(json, "prune", '{');
    json_string(json, "gpu", gpu);
    json_number(json, "files", sizes->pruning.files);
    json_number(json, "refused_files", sizes->pruning.refused_files);
    json_number(json, "dropped_images", sizes->pruning.dropped_images);
    json_number(json, "dropped_size", sizes->pruning.dropped_bytes);
    json_number(json, "saved_size", sizes->pruning.saved_bytes);
    json_close(json, '}');
}

void print_sizes_json(struct buffer *out, const offkit_sizes *sizes,
                      const offkit_size_options *options, size_t most)
{
    struct printer printer = {
        {out, .inline_depth = 2 * (unsigned)options->view_count}, options, most};
    struct json *json = &printer.json;
    json_open(json, NULL, '{');
    json_number(json, "version", 1);
    json_open(json, "by", '[');
    for (size_t i = 0; i < options->view_count; i++)
        json_string(json, NULL, offkit_view_name(options->views[i]));
    json_close(json, ']');
    json_number(json, "files", sizes->file_count);
    json_number(json, "stored_size", sizes->total.stored);
    json_number(json, "size", sizes->total.unpacked);
    json_open(json, "device", '{');
    print_figures(json, &(offkit_size_row){.stored = sizes->device_stored,
                                           .unpacked = sizes->device_unpacked,
                                           .count = sizes->total.count});
    json_close(json, '}');
    print_rows(&printer, &sizes->total, 0);
    if (options->find_duplicates) {
        json_open(json, "duplicates", '[');
        for (size_t i = 0; i < sizes->duplicate_count; i++)
            print_duplicate(json, &sizes->duplicates[i]);
        json_close(json, ']');
    }
    if (options->selector->gpu)
        print_pruning(json, sizes, options->selector->gpu);
    json_open(json, "problems", '[');
    for (size_t i = 0; i < sizes->problem_count; i++)
        json_string(json, NULL, sizes->problems[i].message);
    json_close(json, ']');
    json_close(json, '}');
}
