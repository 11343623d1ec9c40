#include "command.h"
#include "listing.h"
#include "table.h"

#include <pthread.h>
#include <stdlib.h>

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

/* Uses up `symbols`, the text that goes with the image. */
static void print_image(struct report *result, const offkit_image *image, struct buffer *symbols)
{
    if (settings.json) {
        json_open(&result->json, NULL, '{');
        print_image_json(&result->json, image);
    } else {
        print_heading(&result->out, image);
    }
    if (symbols->failed || result->out.size + symbols->size > FLUSH_SIZE) {
        flush(&result->out);
        flush(symbols);
    }
    buffer_append(&result->out, symbols->data, symbols->size);
    buffer_free(symbols);
    if (settings.json)
        json_close(&result->json, '}');
}

struct page {
    struct buffer symbols;
    bool is_ready;
};

/* Threads list images in any order, and whichever finishes the next one prints it. */
struct pages {
    struct report *result;
    offkit_images images;
    struct json json;     /* the state inside an image's object */
    size_t first_visited; /* what a visit's positions count from */
    pthread_mutex_t lock; /* guards the report, and the rest */
    struct page *items;
    size_t printed;
};

static void finish_page(struct pages *pages, size_t index, struct buffer symbols)
{
    pthread_mutex_lock(&pages->lock);
    if (pages->items[index].is_ready) /* from a visit that then met damage */
        buffer_free(&symbols);
    else
        pages->items[index] = (struct page){symbols, true};
    for (; pages->printed < pages->images.count && pages->items[pages->printed].is_ready;
         pages->printed++)
        print_image(pages->result, pages->images.items[pages->printed],
                    &pages->items[pages->printed].symbols);
    pthread_mutex_unlock(&pages->lock);
}

static offkit_status list_symbols(void *context, size_t position, const offkit_image *image,
                                  offkit_bytes bytes, offkit_error *err)
{
    (void)image;
    struct pages *pages = context;
    struct buffer text = {0};
    struct json json = pages->json;
    json.out = &text;
    offkit_symbols *symbols;
    offkit_status status = offkit_symbols_read(bytes, &symbols, err);
    if (status)
        return status;
    if (settings.json)
        print_symbols_json(&json, symbols, settings.selector.kernel);
    else
        print_symbols(&text, symbols, settings.selector.kernel);
    offkit_symbols_free(symbols);
    finish_page(pages, pages->first_visited + position, text);
    return OFFKIT_OK;
}

/* A visit stops at a damaged image. The next ones start small, in case more damage follows. */
static void print_with_symbols(struct report *result, offkit_images images)
{
    struct pages pages = {result, images, result->json, .lock = PTHREAD_MUTEX_INITIALIZER,
                          .items = calloc(images.count + 1, sizeof *pages.items)};
    if (!pages.items)
        die("out of memory");
    pages.json.depth++;
    pages.json.needs_comma = true;
    for (size_t stride = images.count; pages.printed < images.count;) {
        size_t first = pages.first_visited = pages.printed;
        offkit_images some = {images.items + first, MIN_OF(stride, images.count - first)};
        offkit_error err;
        stride = 2 * some.count;
        if (offkit_visit(some, settings.jobs, list_symbols, &pages, &err) == OFFKIT_OK)
            continue;
        report("%s", err.message);
        result->damaged = true;
        stride = 1;
        if (pages.printed < first + some.count)
            finish_page(&pages, pages.printed, (struct buffer){0});
    }
    free(pages.items);
}

static void print_each_image(struct report *result, offkit_images images)
{
    if (with_kernels) {
        print_with_symbols(result, images);
        return;
    }
    FOR_EACH (image, images)
        print_image(result, *image, &(struct buffer){0});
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
        print_each_image(result, images);
        json_close(&result->json, ']');
        print_problems_json(&result->json, file);
    } else if (images.count || !problems) {
        print_summary(&result->out, path, images, offkit_file_images(file).count);
        print_images(&result->out, images);
        if (with_kernels)
            print_each_image(result, images);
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
