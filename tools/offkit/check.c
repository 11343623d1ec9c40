#include "check_print.h"
#include "gpus.h"

#include "support/text.h"

#include <string.h>

static struct words gpu_lists, allowed;
static const char *driver;

static const struct flag gpu_flags[] = {
    {"gpu", 0, "GPU[,GPU...]",
     "will it run on sm_90, 9.0, gfx90a:xnack- or native (this machine's)", add_word, &gpu_lists},
    {"driver", 0, "VERSION", "with this NVIDIA driver: 550.54, or its CUDA version, 12.4", set_text,
     (void *)&driver},
    {0},
};

/* One name or glob on a line; a C++ name has blanks inside. */
static void allow_from(const struct flag *flag, const char *path)
{
    static const char blanks[] = " \t\r";
    for (char *rest = read_text(path, "list of symbols"), *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, blanks);
        size_t size = strcspn(line, "#");
        while (size && strchr(blanks, line[size - 1]))
            size--;
        line[size] = 0;
        if (size)
            words_push(flag->target, line);
    }
}

static const struct flag library_flags[] = {
    {"allow", 0, "GLOB", "a static library may leave this device symbol undefined", add_word,
     &allowed},
    {"allow-from", 0, "FILE", "likewise for each line of the file", allow_from, &allowed},
    {0},
};

static void select_as_usual(const struct flag *flag, const char *value)
{
    for (const struct flag *usual = selector_flags; usual->name; usual++)
        if (same_text(usual->name, flag->name))
            usual->apply(usual, value);
}

/* The usual selectors, but for --gpu, which here is the question. */
static const struct flag narrowing_flags[] = {
    {"kernel", 0, "GLOB", "ask only about this kernel, mangled or demangled", select_as_usual},
    {"arch", 0, "GLOB", "as if there were only images of this arch", select_as_usual},
    {"kind", 0, "KIND", "likewise for a kind, such as cubin or ptx", select_as_usual},
    {"runtime", 0, "NAME", "likewise for openmp, cuda, hip, sycl or none", select_as_usual},
    {"index", 0, "N[,N...]", "likewise for the images with these numbers", select_as_usual},
    {0},
};

static offkit_devices parse_devices(void)
{
    offkit_error err;
    unsigned cuda = 0;
    if (driver && !gpu_lists.count)
        die_of_usage("--driver needs --gpu");
    if (driver)
        check(offkit_driver_parse(driver, &cuda, &err), &err);
    return parse_gpu_lists(gpu_lists, cuda);
}

static bool says_no(const offkit_report *checked)
{
    for (size_t i = 0; i < checked->answer_count; i++)
        if (checked->answers[i].verdict == OFFKIT_VERDICT_PARTIAL ||
            checked->answers[i].verdict == OFFKIT_VERDICT_NO)
            return true;
    return checked->finding_count > 0;
}

/* Finding no device code at all is a "no", so that a gate on the wrong file does not pass. */
static enum exit_status conclude(const offkit_reports *reports)
{
    bool found = false, refused = false, failed = false;
    FOR_EACH (item, *reports) {
        const offkit_report *checked = *item;
        for (size_t i = 0; !checked->skipped && i < checked->problem_count; i++)
            report("%s", checked->problems[i].message);
        failed |= checked->problem_count && !checked->skipped;
        found |= checked->images > 0;
        refused |= says_no(checked);
    }
    return failed ? EXIT_ERROR : refused || !found ? EXIT_NO : EXIT_YES;
}

static void release_reports(const void *reports)
{
    offkit_reports_free((offkit_reports *)reports);
}

static enum exit_status run(struct words operands)
{
    if (!operands.count)
        die_of_usage("no file is given");
    offkit_check_options options = {sizeof options,
                                    parse_devices(),
                                    &settings.selector,
                                    settings.jobs,
                                    {allowed.items, allowed.count}};
    if (allowed.count && options.devices.count)
        die_of_usage("--allow is for the check of wholeness, without --gpu");
    offkit_reports *reports;
    offkit_error err;
    check(offkit_check_paths(operands.items, operands.count, &options, &reports, &err), &err);
    at_end(release_reports, reports);

    CLEANUP(buffer_free) struct buffer out = {0};
    if (settings.json)
        print_reports_json(&out, reports, options.devices.count > 0);
    else if (options.devices.count)
        print_answers(&out, reports, options.devices);
    else
        print_findings(&out, reports);
    flush(&out);
    return conclude(reports);
}

const struct command check_command = {
    "check",
    "tell whether files will run on a GPU, or else whether they are whole",
    "--gpu GPU[,GPU...] [OPTION...] FILE|FOLDER...\n"
    "[OPTION...] FILE|FOLDER...",
    "offkit check --gpu native venv/lib/python3.12/site-packages\n"
    "offkit check --gpu sm_80,sm_90 --driver 535 libkernels.so\n"
    "offkit check app\n"
    "offkit check --allow '_Fortran*' libsolver.a",
    {gpu_flags, library_flags, json_flags, narrowing_flags},
    run,
};
