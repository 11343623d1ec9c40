#include "listing.h"

#include "table.h"

#include "support/text.h"

#include <endian.h>
#include <inttypes.h>
#include <offkit/link.h>
#include <stdlib.h>
#include <string.h>

static bool is_shown(const offkit_symbol *symbol, offkit_symbol_kind kind, const char *glob)
{
    return symbol->kind == kind &&
           (kind != OFFKIT_SYMBOL_KERNEL || !glob || offkit_name_matches(glob, symbol->name));
}

static void add_name(struct table *table, const char *name)
{
    char *demangled = demangle_cached(name);
    table_text(table, demangled ? demangled : name);
    free(demangled);
}

/* The sizes in order, with `_N` where N bytes of padding come first and `*N` for N alike. */
static void spell_parameters(struct buffer *out, const offkit_symbol *kernel)
{
    const offkit_parameter *parameters = kernel->parameters;
    uint64_t end = 0;
    for (size_t i = 0, alike; i < kernel->parameter_count; i += alike) {
        uint64_t size = parameters[i].size;
        for (alike = 1; i + alike < kernel->parameter_count && parameters[i + alike].size == size &&
                        parameters[i + alike].offset == parameters[i].offset + alike * size;)
            alike++;
        buffer_fill(out, ' ', i > 0);
        if (parameters[i].offset > end) {
            buffer_puts(out, "_");
            buffer_decimal(out, parameters[i].offset - end);
            buffer_puts(out, " ");
        }
        buffer_decimal(out, size);
        if (alike > 1) {
            buffer_puts(out, "*");
            buffer_decimal(out, alike);
        }
        end = parameters[i].offset + alike * size;
    }
}

static void print_kernels(struct buffer *out, const offkit_symbols *symbols, const char *glob)
{
    static const struct column columns[] = {
        {"REGS", COLUMN_NUMBER},  {"SREGS", COLUMN_NUMBER},  {"SHARED", COLUMN_NUMBER},
        {"STACK", COLUMN_NUMBER}, {"SPILLS", COLUMN_NUMBER}, {"PARAMETERS"},
        {"KERNEL", COLUMN_NAME},
    };
    struct table table = TABLE(columns, 4);
    CLEANUP(buffer_free) struct buffer parameters = {0};
    FOR_EACH (item, *symbols) {
        const offkit_symbol *kernel = *item;
        if (!is_shown(kernel, OFFKIT_SYMBOL_KERNEL, glob))
            continue;
        table_number(&table, kernel->registers);
        table_number(&table, kernel->scalar_registers);
        table_number(&table, kernel->shared);
        table_number(&table, kernel->stack);
        table_number(&table, kernel->spills);
        parameters.size = 0;
        spell_parameters(&parameters, kernel);
        table_text(&table, buffer_string(&parameters));
        add_name(&table, kernel->name);
    }
    table_print(&table, out);
}

static void print_variables(struct buffer *out, const offkit_symbols *symbols)
{
    static const struct column columns[] = {
        {"BYTES", COLUMN_NUMBER}, {"SPACE"}, {"VARIABLE", COLUMN_NAME}};
    struct table table = TABLE(columns, 4);
    FOR_EACH (item, *symbols) {
        if ((*item)->kind != OFFKIT_SYMBOL_VARIABLE)
            continue;
        table_number(&table, (int64_t)(*item)->size);
        table_text(&table, offkit_space_name((*item)->space));
        add_name(&table, (*item)->name);
    }
    table_print(&table, out);
}

/* Four bytes, none for zero, or in PTX digits; no flag's bytes look like those. */
static int64_t initial_value(offkit_bytes contents)
{
    char text[16] = "";
    uint32_t value;
    if (contents.size && contents.size < sizeof text)
        memcpy(text, contents.data, contents.size);
    if (strspn(text, "-0123456789 ") == contents.size)
        return (uint32_t)strtol(text, NULL, 10);
    memcpy(&value, text, sizeof value);
    return contents.size == sizeof value ? (int64_t)le32toh(value) : OFFKIT_UNKNOWN;
}

/* What the image sets a flag of OpenMP's device runtime to, or OFFKIT_UNKNOWN. */
static int64_t rtl_flag(const offkit_symbols *symbols, offkit_rtl_flag flag)
{
    FOR_EACH (item, *symbols) {
        const offkit_symbol *symbol = *item;
        if (symbol->kind != OFFKIT_SYMBOL_VARIABLE || symbol->size != sizeof(uint32_t) ||
            !starts_with(symbol->name, OFFKIT_RTL_PREFIX) ||
            !same_text(symbol->name + strlen(OFFKIT_RTL_PREFIX), offkit_rtl_flag_name(flag)))
            continue;
        return initial_value(symbol->contents);
    }
    return OFFKIT_UNKNOWN;
}

static void print_rtl_flags(struct buffer *out, const offkit_symbols *symbols)
{
    const char *lead = "    runtime flags: ";
    size_t before = out->size;
    for (offkit_rtl_flag flag = 0; flag < OFFKIT_RTL_FLAG_COUNT; flag++) {
        int64_t value = rtl_flag(symbols, flag);
        if (value != OFFKIT_UNKNOWN)
            buffer_printf(out, "%s%s=%" PRId64, out->size == before ? lead : ",",
                          offkit_rtl_flag_name(flag), value);
    }
    buffer_fill(out, '\n', out->size > before);
}

void print_symbols(struct buffer *out, const offkit_symbols *symbols, const char *glob)
{
    size_t before = out->size;
    print_kernels(out, symbols, glob);
    print_variables(out, symbols);
    print_rtl_flags(out, symbols);
    if (out->size == before)
        buffer_puts(
            out,
            symbols->known
                ? "    no kernels or variables\n"
                : "    offkit cannot see inside this kind of image (for bitcode, build it with llvm-N-dev)\n");
}

void print_figure_json(struct json *json, const char *key, int64_t figure)
{
    json_optional(json, key, figure != OFFKIT_UNKNOWN, (uint64_t)figure);
}

static void print_kernel_json(struct json *json, const offkit_symbol *kernel)
{
    print_figure_json(json, "registers", kernel->registers);
    print_figure_json(json, "scalar_registers", kernel->scalar_registers);
    print_figure_json(json, "shared", kernel->shared);
    print_figure_json(json, "stack", kernel->stack);
    print_figure_json(json, "local", kernel->local_memory);
    print_figure_json(json, "constant", kernel->constant_memory);
    print_figure_json(json, "spills", kernel->spills);
    print_figure_json(json, "max_threads", kernel->max_threads);
    if (!kernel->parameters_known) {
        json_string(json, "parameters", NULL);
        return;
    }
    json_open(json, "parameters", '[');
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        json_open(json, NULL, '{');
        json_number(json, "offset", kernel->parameters[i].offset);
        json_number(json, "size", kernel->parameters[i].size);
        json_string(json, "type", kernel->parameters[i].type);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_list_json(struct json *json, const char *key, offkit_symbol_kind kind,
                            const offkit_symbols *symbols, const char *glob)
{
    if (!symbols->known) {
        json_string(json, key, NULL);
        return;
    }
    json_open(json, key, '[');
    FOR_EACH (item, *symbols) {
        const offkit_symbol *symbol = *item;
        if (!is_shown(symbol, kind, glob))
            continue;
        char *demangled = demangle_cached(symbol->name);
        json_open(json, NULL, '{');
        json_string(json, "name", symbol->name);
        json_string(json, "demangled", demangled ? demangled : symbol->name);
        json_number(json, "size", symbol->size);
        if (kind == OFFKIT_SYMBOL_KERNEL)
            print_kernel_json(json, symbol);
        else
            json_string(json, "space", offkit_space_name(symbol->space));
        json_close(json, '}');
        free(demangled);
    }
    json_close(json, ']');
}

void print_symbols_json(struct json *json, const offkit_symbols *symbols, const char *glob)
{
    print_list_json(json, "kernels", OFFKIT_SYMBOL_KERNEL, symbols, glob);
    print_list_json(json, "variables", OFFKIT_SYMBOL_VARIABLE, symbols, glob);
    json_open(json, "runtime_flags", '{');
    for (offkit_rtl_flag flag = 0; flag < OFFKIT_RTL_FLAG_COUNT; flag++) {
        int64_t value = rtl_flag(symbols, flag);
        if (value != OFFKIT_UNKNOWN)
            json_signed(json, offkit_rtl_flag_name(flag), value);
    }
    json_close(json, '}');
}
