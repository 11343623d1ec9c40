#include "command.h"

#include "support/text.h"

static enum exit_status run(struct words operands)
{
    if (operands.count != 1)
        die_of_usage("give one file to unpack");
    const char *folder = required_output(operands);
    if (same_text(folder, "-"))
        die_of_usage(
            "unpack writes a folder; `offkit extract` can write one image to standard output");
    const offkit_file *file = open_file(operands.items[0], (offkit_open_options){0});
    report_problems(file);
    offkit_images images = select_images(offkit_file_images(file));
    if (!images.count) {
        report("%s: %s", operands.items[0],
               offkit_file_images(file).count ? "no image matches" : "no device images");
        return EXIT_NO;
    }
    offkit_error err;
    check(offkit_unpack(images, folder, settings.jobs, &err), &err);
    return EXIT_YES;
}

const struct command unpack_command = {
    "unpack",
    "write a file's images, decompressed, and a manifest into a folder",
    "[OPTION...] FILE -o DIR",
    "offkit unpack librocrand.so --arch 'gfx90a*' -o images",
    {output_flags, selector_flags},
    run,
};
