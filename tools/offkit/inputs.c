/* From operands to open files and images. */
#include "command.h"

#include "support/text.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The values of --image stand among the operands, to keep their order. This is a tree of their
 * addresses. */
static void *labels;

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static bool is_label(const char *operand)
{
    return tfind(operand, &labels, compare_addresses) != NULL;
}

static void add_image(const struct flag *flag, const char *value)
{
    (void)flag;
    if (!tsearch(value, &labels, compare_addresses))
        die("out of memory");
    words_push(&settings.operands, value);
}

const struct flag image_flags[] = {
    {"image", 0, "LABEL", "an image in LLVM's spelling: file=F,triple=T,arch=A,kind=K", add_image,
     NULL},
    {0},
};

/* The operand's file, until the process ends. */
static const char *path_of(const char *operand)
{
    if (!is_label(operand))
        return operand;
    const char *pair = starts_with(operand, "file=") ? operand - 1 : strstr(operand, ",file=");
    if (!pair)
        die_of_usage("--image=%s has no file=", operand);
    const char *value = pair + strlen(",file=");
    char *path = strndup(value, strcspn(value, ","));
    if (!path)
        die("out of memory");
    at_end(offkit_free, path);
    return path;
}

bool is_folder(const char *operand)
{
    struct stat status;
    return !same_text(operand, "-") && stat(operand, &status) == 0 && S_ISDIR(status.st_mode);
}

static void close_file(const void *file)
{
    offkit_close((offkit_file *)file);
}

offkit_file *open_file(const char *path, offkit_open_options options)
{
    offkit_file *file;
    offkit_error err;
    options.size = sizeof options;
    options.jobs = settings.jobs;
    check(offkit_open(path, &options, &file, &err), &err);
    at_end(close_file, file);
    return file;
}

enum exit_status report_problems(const offkit_file *file)
{
    size_t count;
    const offkit_error *problems = offkit_file_problems(file, &count);
    enum exit_status status = EXIT_YES;
    for (size_t i = 0; i < count; i++) {
        report("%s", problems[i].message);
        if (problems[i].status != OFFKIT_ABSENT)
            status = EXIT_ERROR;
    }
    return status;
}

offkit_images select_images(offkit_images images)
{
    offkit_images selected;
    offkit_error err;
    check(offkit_select(images, &settings.selector, &selected, &err), &err);
    at_end(offkit_free, (const void *)selected.items);
    return selected;
}

offkit_images open_images(struct words operands)
{
    const offkit_image **all = NULL;
    size_t count = 0;
    if (!operands.count)
        die_of_usage("no images are given");
    FOR_EACH (operand, operands) {
        offkit_open_options options = {.as_image = true,
                                       .label = is_label(*operand) ? *operand : NULL};
        const offkit_file *file = open_file(path_of(*operand), options);
        offkit_images images = offkit_file_images(file);
        size_t problems;
        const offkit_error *absence = offkit_file_problems(file, &problems);
        if (problems)
            die("%s", absence->message);
        if (!images.count)
            die("%s: holds no device images", *operand);
        all = (const offkit_image **)resize((void *)all, count + images.count,
                                            sizeof(const offkit_image *));
        FOR_EACH (image, images)
            all[count++] = *image;
    }
    at_end(offkit_free, (const void *)all);
    return (offkit_images){all, count};
}

void refuse_overwriting(const char *output, struct words inputs)
{
    struct stat out, in;
    if (same_text(output, "-") || stat(output, &out) || !S_ISREG(out.st_mode))
        return;
    FOR_EACH (input, inputs) {
        if (stat(path_of(*input), &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
            die("%s: is an input too, and would be lost; choose another output", output);
    }
}

const char *required_output(struct words inputs)
{
    if (!settings.output || !*settings.output)
        die_of_usage("no output is given; add -o");
    refuse_overwriting(settings.output, inputs);
    return settings.output;
}
