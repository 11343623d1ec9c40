#include "diff.h"

#include "command.h"
#include "support/text.h"

#include <stdlib.h>

static bool in_full, is_strict, forbids_spills;
static double max_growth = -1;

static void set_percentage(const struct flag *flag, const char *value)
{
    char *end;
    *(double *)flag->target = strtod(value, &end);
    if (*value < '0' || *value > '9' || (*end && !same_text(end, "%")))
        die_of_usage("--%s needs a percentage such as 2.5, not '%s'", flag->name, value);
}

static const struct flag flags[] = {
    {"all", 'a', NULL, "list everything, also in added images and for metadata", set_switch,
     &in_full},
    {"strict", 0, NULL, "status 1 even if only metadata differs", set_switch, &is_strict},
    {"max-growth", 0, "PERCENT", "let code change; status 1 if it grew by more than this",
     set_percentage, &max_growth},
    {"no-new-spills", 0, NULL, "let code change; status 1 if a kernel's spills or stack grew",
     set_switch, &forbids_spills},
    {0},
};

static bool has_grown(int64_t before, int64_t after)
{
    return before != OFFKIT_UNKNOWN && after > before;
}

static bool report_spills(const offkit_image_change *image)
{
    bool found = false;
    for (size_t i = 0; i < image->part_count; i++) {
        const offkit_part_change *part = &image->parts[i];
        if (!has_grown(part->before.spills, part->after.spills) &&
            !has_grown(part->before.stack, part->after.stack))
            continue;
        report("%s has more spills or stack on %s", part->name, image->target ? image->target : "");
        found = true;
    }
    return found;
}

static bool breaks_limits(const offkit_difference *difference)
{
    double allowed = (double)difference->size_before * (1 + max_growth / 100);
    bool is_broken = max_growth >= 0 && (double)difference->size_after > allowed;
    if (is_broken)
        report("the device code grew by more than %g%%", max_growth);
    for (size_t i = 0; forbids_spills && i < difference->file_count; i++)
        for (size_t j = 0; j < difference->files[i].image_count; j++)
            is_broken |= report_spills(&difference->files[i].images[j]);
    return is_broken;
}

static void free_difference(const void *difference)
{
    offkit_difference_free((offkit_difference *)difference);
}

static enum exit_status run(struct words operands)
{
    bool has_limits = max_growth >= 0 || forbids_spills;
    if (operands.count != 2)
        die_of_usage("give two files or two folders");
    if (is_strict && has_limits)
        die_of_usage("--strict allows no change, so it cannot go with a limit on changes");
    offkit_diff_options options = {sizeof options, &settings.selector, settings.jobs};
    offkit_difference *difference;
    offkit_error err;
    check(offkit_diff_paths(operands.items[0], operands.items[1], &options, &difference, &err),
          &err);
    at_end(free_difference, difference);
    /* A mistyped selector must not pass a gate. */
    if (!difference->images_before && !difference->images_after && has_selector())
        die("no image on either side matches, so nothing was compared");

    CLEANUP(buffer_free) struct buffer out = {0};
    if (settings.json)
        print_difference_json(&out, difference);
    else
        print_difference(&out, difference, in_full);
    flush(&out);
    for (size_t i = 0; i < difference->skipped_count; i++)
        report("%s: not compared: offkit cannot search this host format", difference->skipped[i]);
    if (has_limits)
        return difference->change == OFFKIT_CHANGE_CHANGED && breaks_limits(difference) ? EXIT_NO
                                                                                        : EXIT_YES;
    offkit_change allowed = is_strict ? OFFKIT_CHANGE_NONE : OFFKIT_CHANGE_METADATA;
    return difference->change > allowed ? EXIT_NO : EXIT_YES;
}

const struct command diff_command = {
    "diff",
    "show what changed in the device code of two files or folders",
    "[OPTION...] BEFORE AFTER",
    "offkit diff old/libkernels.so new/libkernels.so\n"
    "offkit diff release/ build/ --gpu sm_90 --max-growth 2 --no-new-spills",
    {flags, json_flags, selector_flags},
    run,
};
