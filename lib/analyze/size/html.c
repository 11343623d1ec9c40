/* The treemap page is treemap.html with the rows put in as JSON, in place of a marker. A row is
 * [name, content, stored, unpacked, [rows]], and its name is an index into a list, since a library
 * has the same kernels for each arch. */
#include "analyze/size/measure.h"

#include "base/output.h"
#include "image/demangle.h"
#include "support/json.h"

#define MARKER SPAN_LITERAL("@DATA@")

/* Demangled names are cut here, so that a page with 100,000 of them opens quickly. */
enum { LONGEST_SHOWN = 500 };

extern const span treemap_page;

struct page {
    struct arena arena;
    struct map places; /* from a name to its index */
    VEC(const char *) names;
    struct buffer data;
};

static void page_free(struct page *page)
{
    arena_free(&page->arena);
    buffer_free(&page->data);
}

static offkit_status write_row(struct page *page, struct json *json, const char *key,
                               const offkit_size_row *row, offkit_error *err)
{
    size_t *place = map_at(&page->arena, &page->places, span_of_string(row->name));
    NEED(place);
    if (*place == MAP_MISSING) {
        *place = page->names.count;
        NEED(PUSH(&page->arena, &page->names, row->name));
    }
    json_open(json, key, '[');
    json_number(json, NULL, *place);
    json_number(json, NULL, row->content);
    json_number(json, NULL, row->stored);
    json_number(json, NULL, row->unpacked);
    json_open(json, NULL, '[');
    for (size_t i = 0; i < row->row_count; i++)
        TRY(write_row(page, json, NULL, row->rows[i], err));
    json_close(json, ']');
    json_close(json, ']');
    return OFFKIT_OK;
}

static void write_name(struct json *json, const char *name)
{
    struct demangled room;
    char *demangled = demangle(name, &room);
    char *cut = demangled && strlen(demangled) > LONGEST_SHOWN ? demangled + LONGEST_SHOWN : NULL;
    if (cut)
        memcpy(cut - strlen("..."), "...", sizeof "...");
    json_string(json, NULL, demangled ? demangled : name);
}

static offkit_status write_data(struct page *page, const offkit_sizes *sizes, const char *title,
                                offkit_error *err)
{
    struct json json = {&page->data, .inline_depth = 1};
    uint64_t wasted = 0;
    for (size_t i = 0; i < sizes->duplicate_count; i++)
        wasted += sizes->duplicates[i].wasted;
    json_open(&json, NULL, '{');
    json_string(&json, "title", title ? title : "Device code");
    json_number(&json, "images", sizes->total.count);
    json_number(&json, "device", sizes->device_stored);
    json_number(&json, "duplicated", wasted);
    json_number(&json, "prunable", sizes->pruning.saved_bytes);
    TRY(write_row(page, &json, "total", &sizes->total, err));
    json_open(&json, "names", '[');
    FOR_EACH (name, page->names)
        write_name(&json, *name);
    json_close(&json, ']');
    json_close(&json, '}');
    NEED(!page->data.failed);
    return OFFKIT_OK;
}

/* Only "<" can end a script or open a comment in one, and JSON has it only inside strings. */
static void append_for_script(struct buffer *out, span json)
{
    while (json.size) {
        size_t plain = span_find(json, SPAN_LITERAL("<"));
        buffer_append(out, json.data, plain);
        buffer_puts(out, plain < json.size ? "\\u003c" : "");
        json = span_from(json, plain + 1);
    }
}

offkit_status offkit_sizes_write_html(const offkit_sizes *sizes, const char *title,
                                      offkit_output *output, offkit_error *err)
{
    CLEANUP(page_free) struct page page = {0};
    CLEANUP(buffer_free) struct buffer escaped = {0};
    TRY(write_data(&page, sizes, title, err));
    append_for_script(&escaped, span_of(page.data.data, page.data.size));
    size_t marker = span_find(treemap_page, MARKER);
    struct rope rope = {.arena = &page.arena};
    rope_add(&rope, span_first(treemap_page, marker));
    rope_adopt(&rope, &escaped);
    rope_add(&rope, span_from(treemap_page, marker + MARKER.size));
    return output_rope(output, &rope, err);
}
