/* Dividing images among their kernels. */
#include "analyze/size/measure.h"

#include "support/text.h"

#include <pthread.h>
#include <stdlib.h>

struct counting {
    struct measurement *measurement;
    pthread_mutex_t lock; /* guards the rows */
};

/* Takes "5scale". */
static bool take_identifier(span *mangled, span *identifier)
{
    uint64_t length = 0;
    size_t digits = 0;
    for (uint8_t c; digits < 9 && (c = load_u8(*mangled, digits)) >= '0' && c <= '9'; digits++)
        length = 10 * length + c - '0';
    if (!length || !span_slice(*mangled, digits, length, identifier))
        return false;
    *mangled = span_from(*mangled, digits + length);
    return true;
}

/* "math::scale<>" for _ZN4math5scaleIfEEvPT_. A kernel is never a member of a class, so its name
 * opens with plain identifiers. Those can be read even where the whole is too long to demangle. */
static const char *template_of(const char *name, struct buffer *text)
{
    const char *start = starts_with(name, "__nv_static_") ? strstr(name, "__Z") : NULL;
    span rest = span_of_string(start ? start + 1 : name), identifier;
    if (!span_starts_with(rest, SPAN_LITERAL("_Z")))
        return name;
    bool is_nested = load_u8(rest, 2) == 'N';
    rest = span_from(rest, is_nested ? 3 : 2);
    text->size = 0;
    do {
        rest = span_from(rest, load_u8(rest, 0) == 'L'); /* marks a static function */
        if (!take_identifier(&rest, &identifier))
            break;
        if (span_starts_with(identifier, SPAN_LITERAL("_GLOBAL__N")))
            identifier = SPAN_LITERAL("(anonymous namespace)");
        buffer_puts(text, text->size ? "::" : "");
        buffer_append(text, identifier.data, identifier.size);
    } while (is_nested);
    if (!text->size)
        return name;
    buffer_puts(text, load_u8(rest, 0) == 'I' ? "<>" : "");
    return buffer_string(text);
}

static int compare_places(const void *a, const void *b)
{
    const offkit_symbol *first = *(const offkit_symbol *const *)a;
    const offkit_symbol *second = *(const offkit_symbol *const *)b;
    if (first->contents.data != second->contents.data)
        return (uintptr_t)first->contents.data < (uintptr_t)second->contents.data ? -1 : 1;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    return strcmp(first->name, second->name);
}

static offkit_content content_of(const offkit_symbol *symbol, const char *glob)
{
    if (symbol->kind != OFFKIT_SYMBOL_KERNEL)
        return symbol->kind == OFFKIT_SYMBOL_FUNCTION ? OFFKIT_CONTENT_FUNCTIONS
                                                      : OFFKIT_CONTENT_VARIABLES;
    return !glob || offkit_name_matches(glob, symbol->name) ? OFFKIT_CONTENT_NAMED
                                                            : OFFKIT_CONTENT_UNSELECTED;
}

/* At most `most`, since sections may overlap. */
static uint64_t measure_debug_sections(span image, uint64_t most)
{
    struct elf elf;
    uint64_t size = 0;
    if (!span_starts_with(image, ELF_MAGIC) || elf_open(image, &elf, NULL))
        return 0;
    for (size_t i = 1; i < elf.section_count; i++) {
        struct elf_section section = elf_section(&elf, i);
        if (starts_with(section.name, ".debug") || starts_with(section.name, ".nv_debug"))
            size += section.bytes.size;
    }
    return MIN_OF(size, most);
}

/* Counts what the symbols have left of an image. */
static offkit_status count_rest(struct measurement *measurement, const struct item *item,
                                span bytes, bool has_symbols, struct divider stored,
                                offkit_error *err)
{
    struct share debug = item->share, rest = item->share;
    debug.content = OFFKIT_CONTENT_DEBUG;
    debug.unpacked = measure_debug_sections(bytes, stored.whole - stored.seen);
    debug.stored = divide(&stored, debug.unpacked);
    debug.images = 0;
    TRY(count_share(measurement, &debug, err));
    bool is_opaque = !has_symbols || item->image->kind == OFFKIT_KIND_SPIRV ||
                     item->image->kind == OFFKIT_KIND_BITCODE;
    rest.content = is_opaque ? OFFKIT_CONTENT_OPAQUE : OFFKIT_CONTENT_REST;
    rest.unpacked = stored.whole - stored.seen;
    rest.stored = stored.total - stored.given;
    return count_share(measurement, &rest, err);
}

/* The symbols come in order of place. Bytes that several of them share go to the first. */
static offkit_status count_symbols(struct measurement *measurement, const struct item *item,
                                   span bytes, offkit_symbols symbols, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct divider stored = {item->share.stored, item->share.unpacked};
    uint64_t covered = 0;
    FOR_EACH (each, symbols) {
        const offkit_symbol *symbol = *each;
        uint64_t start = symbol->contents.size ? span_offset(bytes, symbol->contents) : 0;
        uint64_t end = MAX_OF(covered, MIN_OF(start + symbol->contents.size, stored.whole));
        struct share share = item->share;
        share.content = content_of(symbol, measurement->selector.kernel);
        share.unpacked = end - MIN_OF(MAX_OF(start, covered), end);
        share.stored = divide(&stored, share.unpacked);
        share.images = 0;
        share.kernels = symbol->kind == OFFKIT_SYMBOL_KERNEL;
        if (share.content == OFFKIT_CONTENT_NAMED) {
            share.names[OFFKIT_VIEW_KERNEL] = symbol->name;
            share.names[OFFKIT_VIEW_TEMPLATE] = template_of(symbol->name, &text);
        }
        NEED(!text.failed);
        TRY(count_share(measurement, &share, err));
        covered = end;
    }
    return count_rest(measurement, item, bytes, symbols.known, stored, err);
}

static offkit_status count_image(void *context, size_t position, const offkit_image *image,
                                 span bytes, offkit_error *err)
{
    (void)image;
    struct counting *counting = context;
    struct measurement *measurement = counting->measurement;
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_symbols symbols;
    TRY(image_symbols(&arena, bytes, &symbols, err));
    if (symbols.count)
        qsort((void *)symbols.items, symbols.count, sizeof(offkit_symbol *), compare_places);
    pthread_mutex_lock(&counting->lock);
    offkit_status status =
        count_symbols(measurement, &measurement->items.items[position], bytes, symbols, err);
    pthread_mutex_unlock(&counting->lock);
    return status;
}

offkit_status count_kernels(struct measurement *measurement, offkit_error *err)
{
    struct counting counting = {measurement, PTHREAD_MUTEX_INITIALIZER};
    return offkit_visit((offkit_images){measurement->images.items, measurement->images.count},
                        measurement->options.jobs, count_image, &counting, err);
}
