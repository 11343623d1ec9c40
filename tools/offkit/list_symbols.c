#include "listing.h"

#include "table.h"

#include <offkit/file.h>

static bool is_shown(const offkit_symbol *symbol, offkit_symbol_kind kind, const char *glob)
{
    return symbol->kind == kind &&
           (kind != OFFKIT_SYMBOL_KERNEL || !glob || offkit_name_matches(glob, symbol->name));
}

static void add_name(struct table *table, const char *name)
{
    char *demangled = offkit_demangle(name);
    table_text(table, demangled ? demangled : name);
    offkit_free(demangled);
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

void print_symbols(struct buffer *out, const offkit_symbols *symbols, const char *glob)
{
    size_t before = out->size;
    print_kernels(out, symbols, glob);
    print_variables(out, symbols);
    if (out->size == before)
        buffer_puts(out, symbols->known ? "    no kernels or variables\n"
                                        : "    offkit cannot see inside this kind of image\n");
}

static void print_figure(struct json *json, const char *key, int64_t figure)
{
    if (figure == OFFKIT_UNKNOWN)
        json_string(json, key, NULL);
    else
        json_signed(json, key, figure);
}

static void print_kernel_json(struct json *json, const offkit_symbol *kernel)
{
    print_figure(json, "registers", kernel->registers);
    print_figure(json, "scalar_registers", kernel->scalar_registers);
    print_figure(json, "shared", kernel->shared);
    print_figure(json, "stack", kernel->stack);
    print_figure(json, "local", kernel->local_memory);
    print_figure(json, "constant", kernel->constant_memory);
    print_figure(json, "spills", kernel->spills);
    print_figure(json, "max_threads", kernel->max_threads);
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
        char *demangled = offkit_demangle(symbol->name);
        json_open(json, NULL, '{');
        json_string(json, "name", symbol->name);
        json_string(json, "demangled", demangled ? demangled : symbol->name);
        json_number(json, "size", symbol->size);
        if (kind == OFFKIT_SYMBOL_KERNEL)
            print_kernel_json(json, symbol);
        else
            json_string(json, "space", offkit_space_name(symbol->space));
        json_close(json, '}');
        offkit_free(demangled);
    }
    json_close(json, ']');
}

void print_symbols_json(struct json *json, const offkit_symbols *symbols, const char *glob)
{
    print_list_json(json, "kernels", OFFKIT_SYMBOL_KERNEL, symbols, glob);
    print_list_json(json, "variables", OFFKIT_SYMBOL_VARIABLE, symbols, glob);
}
