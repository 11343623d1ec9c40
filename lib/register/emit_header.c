/* The header that declares what a wrapped object defines. */
#include "register/tables.h"

#include "image/demangle.h"

/* Nothing in the text can end the comment, begin another, or join lines. */
static void append_commented(struct buffer *out, const char *text)
{
    for (char previous = ' '; *text; previous = *text++) {
        bool pairs = (previous == '*' && *text == '/') || (previous == '/' && *text == '*') ||
                     (previous == '?' && *text == '?');
        buffer_fill(out, ' ', pairs);
        buffer_fill(out, *text >= ' ' && *text <= '~' && *text != '\\' ? (uint8_t)*text : '_', 1);
    }
}

static void print_targets(struct buffer *out, const struct handle *handle)
{
    const char *separator = "\n * For ";
    for (offkit_runtime runtime = OFFKIT_RUNTIME_OPENMP; runtime <= OFFKIT_RUNTIME_HIP; runtime++) {
        if (handle->runtimes & 1U << runtime) {
            buffer_printf(out, "%s%s", separator, offkit_runtime_name(runtime));
            separator = " and ";
        }
    }
    separator = "; in ";
    FOR_EACH (source, handle->subject->definers) {
        const offkit_image *image = source_image(*source);
        buffer_printf(out, "%s%s ", separator, offkit_kind_name(image->kind));
        append_commented(out, offkit_image_target(image));
        separator = ", ";
    }
}

static void print_parameters(struct buffer *out, const offkit_symbol *kernel)
{
    if (kernel->parameters_known && !kernel->parameter_count)
        buffer_puts(out, "\n * No parameters");
    for (size_t i = 0; kernel->parameters_known && i < kernel->parameter_count; i++) {
        const offkit_parameter *parameter = &kernel->parameters[i];
        buffer_printf(out, "\n * Parameter %zu: %u bytes at offset %u%s", i, parameter->size,
                      parameter->offset, parameter->type ? ", " : "");
        append_commented(out, parameter->type ? parameter->type : "");
    }
}

static void print_handle(struct buffer *out, const struct handle *handle, const char *prefix)
{
    const offkit_symbol *symbol = handle->subject->symbol;
    const char *name = handle->name;
    struct demangled room;
    const char *demangled = demangle(symbol->name, &room);
    buffer_printf(out, "\n/* %s ", offkit_entry_kind_name(handle->kind));
    append_commented(out, demangled ? demangled : symbol->name);
    if (handle->kind == OFFKIT_ENTRY_MANAGED)
        buffer_printf(out,
                      "\n * The address of its %" PRIu64 " bytes, or null if there is no device",
                      symbol->size);
    print_targets(out, handle);
    print_parameters(out, symbol);
    buffer_puts(out, " */\n");
    if (handle->runtimes == 1U << OFFKIT_RUNTIME_OPENMP && handle->subject->misfits_openmp)
        buffer_printf(
            out, "extern const char %s[] __attribute__((unavailable(\"" MISFIT_ADVICE "\")));\n",
            name);
    else if (handle->kind == OFFKIT_ENTRY_KERNEL)
        buffer_printf(out, "extern const char %s[];\n", name);
    else if (handle->kind == OFFKIT_ENTRY_MANAGED)
        buffer_printf(out, "extern void *%s;\n#define %s %s" MANAGED_FUNCTION "(&%s)\n", name, name,
                      prefix, name);
    else
        buffer_printf(out, "extern unsigned char %s[%" PRIu64 "] __attribute__((aligned(16)));\n",
                      name, symbol->size);
}

static void print_runtime_query(struct buffer *out, const char *prefix)
{
    buffer_printf(out,
                  "\n/* Whether the runtime was found at start-up and has the images. */\n"
                  "int %s" REGISTERED_FUNCTION "(int runtime);\nenum {",
                  prefix);
    for (offkit_runtime runtime = OFFKIT_RUNTIME_OPENMP; runtime <= OFFKIT_RUNTIME_HIP; runtime++)
        buffer_printf(out, " %soffkit_%s = %u%s", prefix, offkit_runtime_name(runtime), runtime,
                      runtime < OFFKIT_RUNTIME_HIP ? "," : " };\n");
}

void emit_header(const struct tables *tables, struct buffer *out)
{
    const struct plan *plan = tables->plan;
    const char *prefix = plan->options.prefix,
               *unique = plan->handles.count ? plan->handles.items[0]->name : prefix;
    buffer_printf(
        out,
        "/* Written by `offkit wrap`. A kernel's name is its handle, and a variable's is its host shadow:\n"
        " * what the runtime's launch and copy functions take. */\n"
        "#ifndef OFFKIT_WRAPPED_%s\n#define OFFKIT_WRAPPED_%s\n",
        unique, unique);
    if (plan->runtimes & 1U << OFFKIT_RUNTIME_OPENMP)
        buffer_printf(out,
                      "\n/* For offkit/launch.h. */\n#undef OFFKIT_LLVM\n#define OFFKIT_LLVM %u\n",
                      plan->options.llvm);
    buffer_puts(out, "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    if (plan->options.optional)
        print_runtime_query(out, prefix);
    if (tables->has_managed)
        buffer_printf(
            out,
            "\n/* Loads the module that holds a managed variable, if need be. */\nvoid *%s" MANAGED_FUNCTION
            "(void **pointer);\n",
            prefix);
    FOR_EACH (handle, plan->handles)
        print_handle(out, *handle, prefix);
    buffer_puts(out, "\n#ifdef __cplusplus\n}\n#endif\n#endif\n");
}
