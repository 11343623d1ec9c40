#include "command.h"

#include "support/text.h"

#include <offkit/symbols.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MOST_LISTED = 20 };

static bool names_folder(const char *path)
{
    struct stat status;
    return ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static offkit_status name_a_kernel(void *out, size_t position, const offkit_image *image,
                                   offkit_bytes bytes, offkit_error *err)
{
    (void)position;
    offkit_symbols *symbols;
    offkit_status status = offkit_symbols_read(bytes, &symbols, err);
    if (status)
        return status;
    const char *first = "";
    size_t kernels = 0;
    FOR_EACH (symbol, *symbols) {
        if ((*symbol)->kind == OFFKIT_SYMBOL_KERNEL && !kernels++)
            first = (*symbol)->name;
    }
    char *demangled = offkit_demangle(first), line[101];
    snprintf(line, sizeof line, "  --index %-5zu %s %s, %zu kernel%s%s%s", image->index,
             offkit_kind_name(image->kind), image->arch ? image->arch : "", kernels,
             kernels == 1 ? "" : "s", kernels ? ": " : "", demangled ? demangled : first);
    append_printable(out, line);
    buffer_puts(out, "\n");
    offkit_free(demangled);
    offkit_symbols_free(symbols);
    return OFFKIT_OK;
}

static void list_choices(offkit_images images)
{
    CLEANUP(buffer_free) struct buffer out = {0};
    offkit_images choices;
    settings.selector.loadable = true;
    if (offkit_select(images, &settings.selector, &choices, NULL) == OFFKIT_OK &&
        choices.count > 1) {
        offkit_visit((offkit_images){choices.items, MIN_OF(choices.count, (size_t)MOST_LISTED)}, 1,
                     name_a_kernel, &out, NULL);
        if (choices.count > MOST_LISTED)
            buffer_printf(&out,
                          "  and %zu more; `offkit inspect` with the same options lists them\n",
                          choices.count - MOST_LISTED);
    }
    fputs(buffer_string(&out), stderr);
    offkit_free((const void *)choices.items);
}

static enum exit_status run(struct words operands)
{
    if (operands.count != 1)
        die_of_usage("give one file to extract from");
    offkit_output output = {required_output(operands)};
    const offkit_file *file = open_file(operands.items[0], (offkit_open_options){0});
    offkit_images images = offkit_file_images(file);
    report_problems(file);
    if (!images.count) {
        report("%s: no device images", operands.items[0]);
        return EXIT_NO;
    }
    offkit_error err;
    offkit_status status = names_folder(output.path)
                               ? offkit_extract_all(images, &settings.selector, output.path, &err)
                               : offkit_extract(images, &settings.selector, &output, &err);
    if (status == OFFKIT_INVALID && !names_folder(output.path)) {
        report("%s", err.message);
        list_choices(images);
        return EXIT_ERROR;
    }
    check(status, &err);
    return EXIT_YES;
}

const struct command extract_command = {
    "extract",
    "write the blob that cuModuleLoad or hipModuleLoad takes on a GPU",
    "[OPTION...] FILE --gpu GPU -o OUT\n[OPTION...] FILE --gpu GPU -o DIR/",
    "offkit extract app --gpu gfx90a:xnack- --kernel saxpy -o saxpy.hsaco",
    {output_flags, selector_flags},
    run,
};
