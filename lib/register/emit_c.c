/* The tables as C source, after the stub's own text. It suits any ELF host with gcc or clang. */
#include "register/tables.h"

#include "container/offload.h"
#include "support/text.h"

enum { LINE_WIDTH = 100 };
#define FLUSH_SIZE MIB

extern const span stub_types_text, stub_code_text, stub_start_text;

struct printer {
    const struct tables *tables;
    struct output *output;
    struct buffer text;
    size_t column;
};

static void printer_free(struct printer *printer)
{
    buffer_free(&printer->text);
}

static offkit_status flush(struct printer *printer, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    NEED(!printer->text.failed);
    rope_add(&rope, span_of(printer->text.data, printer->text.size));
    printer->text.size = 0;
    return output_write(printer->output, &rope, err);
}

static void print_without_includes(struct buffer *out, span text)
{
    while (text.size) {
        span line = span_first(text, span_find(text, SPAN_LITERAL("\n")) + 1);
        if (!span_starts_with(line, SPAN_LITERAL("#include")))
            buffer_append(out, line.data, line.size);
        text = span_from(text, line.size);
    }
    buffer_puts(out, "\n");
}

static bool is_exported(const struct datum *datum)
{
    return datum->symbol && datum->area != AREA_EXTERNAL;
}

/* Symbols get their real names from asm labels, so that none can clash with a word of C. */
static void print_declarator(const struct tables *tables, const struct datum *datum,
                             struct buffer *out)
{
    if (datum == tables->root) {
        buffer_puts(out, "static struct stub_root offkit_root");
    } else if (datum->area == AREA_EXTERNAL) {
        buffer_printf(
            out, datum->is_function ? "extern void offkit_%zu(void)" : "extern char offkit_%zu[]",
            datum->number);
    } else {
        bool is_constant = datum->area == AREA_NAMES || datum->area >= AREA_OPENMP_IMAGES;
        buffer_printf(out, "%s%s%s offkit_%zu[%" PRIu64 "]", is_exported(datum) ? "" : "static ",
                      is_constant ? "const " : "", datum->record_type ? datum->record_type : "char",
                      datum->number,
                      datum->record_type ? datum->fields.count / datum->record_fields
                                         : datum->size);
    }
}

static void print_declaration(const struct tables *tables, const struct datum *datum,
                              struct buffer *out)
{
    const char *section = area_section(tables, datum->area);
    buffer_puts(out, is_exported(datum) ? "extern " : "");
    print_declarator(tables, datum, out);
    if (datum->symbol)
        buffer_printf(out, " __asm__(\"%s\")", datum->symbol);
    buffer_puts(out, datum->is_weak ? " __attribute__((weak))" : "");
    buffer_puts(out, datum->is_hidden ? " __attribute__((visibility(\"hidden\")))" : "");
    if (datum->area != AREA_EXTERNAL)
        buffer_printf(out, " __attribute__((aligned(%u)))", datum->alignment);
    if (section)
        buffer_printf(out, " __attribute__((section(\"%s\")))", section);
    buffer_puts(out, ";\n");
}

static void print_field(const struct field *field, struct buffer *out)
{
    if (field->type != FIELD_POINTER || !field->target)
        buffer_decimal(out, field->type == FIELD_POINTER ? 0 : field->value);
    else if (field->target->is_function)
        buffer_printf(out, "(void *)offkit_%zu", field->target->number);
    else
        buffer_printf(out, "(void *)(offkit_%zu + %" PRIu64 ")", field->target->number,
                      field->value);
}

static void print_records(const struct tables *tables, const struct datum *datum,
                          struct buffer *out)
{
    bool has_braces = datum->record_fields > 1 && datum != tables->root;
    for (size_t i = 0; i < datum->fields.count; i++) {
        size_t place = i % datum->record_fields;
        buffer_puts(out, place ? ", " : has_braces ? "\n    {" : "\n    ");
        print_field(&datum->fields.items[i], out);
        if (place + 1 == datum->record_fields)
            buffer_puts(out, has_braces ? "}," : ",");
    }
}

/* Compilers read a string many times faster than a list of numbers. */
static offkit_status print_bytes(void *context, const struct input *source, span bytes,
                                 offkit_error *err)
{
    struct printer *printer = context;
    for (; bytes.size; bytes = span_from(bytes, FLUSH_SIZE)) {
        span part = span_first(bytes, FLUSH_SIZE);
        uint8_t *start = buffer_reserve(&printer->text, 5 * part.size + 8), *at = start;
        NEED(start);
        for (size_t i = 0; i < part.size; i++) {
            uint8_t byte = load_u8(part, i);
            bool is_plain =
                byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
            if (printer->column >= LINE_WIDTH - 6) {
                at = mempcpy(at, "\"\n\"", 3);
                printer->column = 0;
            }
            memcpy(at,
                   (uint8_t[]){is_plain ? byte : '\\', '0' | byte >> 6, '0' | (byte >> 3 & 7),
                               '0' | (byte & 7)},
                   4);
            at += is_plain ? 1 : 4;
            printer->column += is_plain ? 1 : 4;
        }
        printer->text.size += (size_t)(at - start);
        if (printer->text.size < FLUSH_SIZE)
            continue;
        TRY(flush(printer, err));
        input_release(source, part);
    }
    return OFFKIT_OK;
}

static offkit_status print_definition(struct printer *printer, const struct datum *datum,
                                      offkit_error *err)
{
    struct buffer *out = &printer->text;
    print_declarator(printer->tables, datum, out);
    buffer_puts(out, " = {");
    if (datum->record_type) {
        print_records(printer->tables, datum, out);
    } else {
        buffer_puts(out, datum->bytes.size ? "\n\"" : "\"");
        printer->column = 0;
        TRY(rope_read(&datum->bytes, print_bytes, printer, err));
        buffer_puts(out, "\"");
    }
    buffer_puts(out, "};\n");
    return OFFKIT_OK;
}

static void print_preamble(const struct tables *tables, struct buffer *out)
{
    buffer_puts(
        out,
        "/* Written by `offkit wrap`. Compile it as C99 or later, with gcc or clang, for an ELF host. */\n"
        "#pragma GCC diagnostic ignored \"-Wpragmas\"\n"
        "#pragma GCC diagnostic ignored \"-Wunknown-warning-option\"\n"
        "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
        "#pragma GCC diagnostic ignored \"-Wpedantic\"\n"
        "#pragma GCC diagnostic ignored \"-Wunterminated-string-initialization\"\n\n");
    print_without_includes(out, stub_types_text);
    print_without_includes(out, stub_code_text);
    /* LLVM's tools know the section by a type that gcc would not give it. */
    if ((tables->plan->runtimes & 1U << OFFKIT_RUNTIME_OPENMP) && !tables->is_far)
        buffer_printf(
            out, "__asm__(\".pushsection " OFFLOAD_SECTION ", \\\"a\\\", %%%#x\\n.popsection\");\n",
            SHT_LLVM_OFFLOADING);
}

static void print_exports(const struct tables *tables, struct buffer *out)
{
    const offkit_wrap_options *options = &tables->plan->options;
    if (options->optional)
        buffer_printf(out,
                      "extern int offkit_ask(int) __asm__(\"%s" REGISTERED_FUNCTION
                      "\") __attribute__((alias(\"stub_registered\")));\n",
                      options->prefix);
    if (tables->has_managed)
        buffer_printf(out,
                      "extern void *offkit_get(void **) __asm__(\"%s" MANAGED_FUNCTION
                      "\") __attribute__((alias(\"stub_managed\")));\n",
                      options->prefix);
}

offkit_status emit_c(const struct tables *tables, struct output *output, offkit_error *err)
{
    CLEANUP(printer_free) struct printer printer = {tables, output};
    print_preamble(tables, &printer.text);
    FOR_EACH (datum, tables->data)
        print_declaration(tables, *datum, &printer.text);
    buffer_puts(&printer.text, "\n#define STUB_ROOT_IS_DEFINED\n");
    print_without_includes(&printer.text, stub_start_text);
    print_exports(tables, &printer.text);
    FOR_EACH (datum, tables->data) {
        if ((*datum)->area != AREA_EXTERNAL)
            TRY(print_definition(&printer, *datum, err));
    }
    return flush(&printer, err);
}
