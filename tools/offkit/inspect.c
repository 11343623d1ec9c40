#include "command.h"
#include "listing.h"
#include "table.h"

/* Symbols are listed this many images at a time, in parallel, and printed in order. */
enum { BATCH_SIZE = 512 };
#define FLUSH_SIZE (64 * KIB)

static bool with_kernels, with_entries;

static const struct flag flags[] = {
    {"kernels", 'k', NULL, "list each image's kernels, with their resources, and variables",
     set_switch, &with_kernels},
    {"entries", 'e', NULL, "list the host's entry table", set_switch, &with_entries},
    {0},
};

struct report {
    struct buffer out;
    struct json json;
    bool found, damaged;
};

struct batch {
    struct json json; /* the state inside an image's object */
    struct buffer texts[BATCH_SIZE];
    bool done[BATCH_SIZE];
    size_t first;
};

static offkit_status list_symbols(void *context, size_t position, const offkit_image *image,
                                  offkit_bytes bytes, offkit_error *err)
{
    (void)image;
    struct batch *batch = context;
    struct json json = batch->json;
    offkit_symbols *symbols;
    offkit_status status = offkit_symbols_read(bytes, &symbols, err);
    if (status)
        return status;
    json.out = &batch->texts[batch->first + position];
    if (settings.json)
        print_symbols_json(&json, symbols, settings.selector.kernel);
    else
        print_symbols(json.out, symbols, settings.selector.kernel);
    batch->done[batch->first + position] = true;
    offkit_symbols_free(symbols);
    return OFFKIT_OK;
}

/* After a damaged image, the rest are taken one by one so that each failure is reported. */
static void fill_batch(struct report *result, struct batch *batch, offkit_images images)
{
    offkit_error err;
    batch->first = 0;
    if (offkit_visit(images, settings.jobs, list_symbols, batch, &err) == OFFKIT_OK)
        return;
    bool explained = false;
    for (; batch->first < images.count; batch->first++) {
        offkit_images one = {images.items + batch->first, 1};
        if (!batch->done[batch->first] && offkit_visit(one, 1, list_symbols, batch, &err)) {
            report("%s", err.message);
            explained = true;
        }
    }
    if (!explained)
        report("%s", err.message);
    result->damaged = true;
}

static void print_heading(struct buffer *out, const offkit_image *image)
{
    CLEANUP(buffer_free) struct buffer heading = {0};
    const char *target = offkit_image_target(image);
    buffer_printf(&heading, "image %zu: %s %s", image->index, offkit_kind_name(image->kind),
                  target ? target : "");
    buffer_puts(out, "\n  ");
    append_styled(out, STYLE_BOLD, buffer_string(&heading));
    buffer_puts(out, "\n");
}

static void print_batch(struct report *result, offkit_images images)
{
    struct batch batch = {.json = result->json};
    batch.json.depth++;
    batch.json.needs_comma = true;
    if (with_kernels)
        fill_batch(result, &batch, images);
    for (size_t i = 0; i < images.count; i++) {
        if (settings.json) {
            json_open(&result->json, NULL, '{');
            print_image_json(&result->json, images.items[i]);
        } else {
            print_heading(&result->out, images.items[i]);
        }
        if (with_kernels || result->out.size > FLUSH_SIZE) {
            flush(&result->out);
            flush(&batch.texts[i]);
            buffer_free(&batch.texts[i]);
        }
        if (settings.json)
            json_close(&result->json, '}');
    }
}

static void print_batches(struct report *result, offkit_images images)
{
    for (size_t first = 0; first < images.count; first += BATCH_SIZE)
        print_batch(result, (offkit_images){images.items + first,
                                            MIN_OF(images.count - first, (size_t)BATCH_SIZE)});
}

static void print_summary(struct buffer *out, const char *path, offkit_images images,
                          size_t unselected)
{
    size_t containers = 0;
    uint64_t size = 0;
    for (size_t i = 0; i < images.count; i++) {
        const offkit_container *container = images.items[i]->container;
        containers += container->format && (!i || images.items[i - 1]->container != container);
        size += images.items[i]->size;
    }
    append_styled(out, STYLE_BOLD, path);
    buffer_puts(out, ": ");
    if (!images.count) {
        buffer_puts(out, unselected ? "no image matches\n" : "no device images\n");
        return;
    }
    append_count(out, images.count, "image");
    if (containers) {
        buffer_puts(out, " in ");
        append_count(out, containers, "container");
    }
    buffer_printf(out, ", %s\n", spell_size(size).text);
}

static void inspect_entries(struct report *result, const offkit_file *file)
{
    offkit_entries *entries;
    offkit_error err;
    if (offkit_entries_read(file, &entries, &err)) {
        report("%s", err.message);
        result->damaged = true;
        return;
    }
    if (settings.json) {
        print_entries_json(&result->json, entries);
    } else {
        buffer_puts(&result->out, entries->count ? "\n" : "\n  no entries\n");
        print_entries(&result->out, entries);
    }
    result->found |= entries->count > 0;
    offkit_entries_free(entries);
}

static void print_problems_json(struct json *json, const offkit_file *file)
{
    size_t count;
    const offkit_error *problems = offkit_file_problems(file, &count);
    json_open(json, "problems", '[');
    for (size_t i = 0; i < count; i++)
        json_string(json, NULL, problems[i].message);
    json_close(json, ']');
}

static void inspect_images(struct report *result, const char *path, const offkit_file *file,
                           offkit_images images)
{
    size_t problems;
    offkit_file_problems(file, &problems);
    if (settings.json) {
        json_open(&result->json, NULL, '{');
        json_string(&result->json, "path", path);
        json_open(&result->json, "images", '[');
        print_batches(result, images);
        json_close(&result->json, ']');
        print_problems_json(&result->json, file);
    } else if (images.count || !problems) {
        print_summary(&result->out, path, images, offkit_file_images(file).count);
        print_images(&result->out, images);
        if (with_kernels)
            print_batches(result, images);
    }
    if (with_entries)
        inspect_entries(result, file);
    if (settings.json)
        json_close(&result->json, '}');
}

static void inspect_file(struct report *result, const char *path)
{
    offkit_open_options options = {sizeof options, .jobs = settings.jobs, .keep_going = true};
    offkit_file *file;
    offkit_images images = {0};
    offkit_error err;
    if (offkit_open(path, &options, &file, &err) ||
        offkit_select(offkit_file_images(file), &settings.selector, &images, &err)) {
        report("%s", err.message);
        result->damaged = true;
    } else {
        inspect_images(result, path, file, images);
        flush(&result->out);
        result->damaged |= report_problems(file) == EXIT_ERROR;
        result->found |= images.count > 0;
    }
    offkit_free((const void *)images.items);
    offkit_close(file);
}

static enum exit_status run(struct words operands)
{
    struct report result = {.json = {.out = &result.out, .inline_depth = with_kernels ? 6 : 4}};
    if (!operands.count)
        die_of_usage("no file is given");
    if (settings.json) {
        json_open(&result.json, NULL, '{');
        json_number(&result.json, "version", 1);
        json_open(&result.json, "files", '[');
    }
    for (size_t i = 0; i < operands.count; i++) {
        buffer_fill(&result.out, '\n', i && !settings.json);
        inspect_file(&result, operands.items[i]);
    }
    if (settings.json) {
        json_close(&result.json, ']');
        json_close(&result.json, '}');
    }
    flush(&result.out);
    buffer_free(&result.out);
    return result.damaged ? EXIT_ERROR : result.found ? EXIT_YES : EXIT_NO;
}

const struct command inspect_command = {
    "inspect",
    "list the device images in files, and what they define",
    "[OPTION...] FILE...",
    "offkit inspect libcublas.so --gpu sm_90 --kernels",
    {flags, json_flags, selector_flags},
    run,
};
