#include "gpus.h"
#include "listing.h"
#include "table.h"

#include "support/text.h"

#include <offkit/prune.h>
#include <stdlib.h>
#include <string.h>

static offkit_prune_options options = {.size = sizeof options};
static struct words gpu_lists, gpus;
static bool dry_run;

static const struct flag flags[] = {
    {"gpu", 0, "GPU[,GPU...]", "keep what these would load: sm_90, 9.0, gfx90a:xnack-, native",
     add_word, &gpu_lists},
    {"in-place", 0, NULL, "replace the input, keeping its mode", set_switch, &options.in_place},
    {"dry-run", 'n', NULL, "report what would be done, and write nothing", set_switch, &dry_run},
    {"keep-ptx", 0, NULL, "also keep the PTX and SPIR-V that later GPUs would compile", set_switch,
     &options.keep_ptx},
    {"in-data", 0, NULL, "also prune containers that lie among a program's own data", set_switch,
     &options.in_data},
    {"compress", 0, "[=CODEC[:LEVEL]]", "zstd; for fatbins also lz4, for bundles zlib; or none",
     set_compression, &options.compression},
    {0},
};

struct summary {
    struct buffer out;
    struct json json;
    size_t files;
    uint64_t old_size, new_size;
    bool is_brief, damaged;
};

/* The images of one fate, kind and arch. */
struct group {
    offkit_fate fate;
    const offkit_image *first;
    uint64_t count, size;
};

static int compare_groups(const void *a, const void *b)
{
    const struct group *first = a, *second = b;
    /* What is dropped comes last. */
    unsigned ours = first->fate - 1U, theirs = second->fate - 1U;
    if (ours != theirs)
        return ours < theirs ? -1 : 1;
    if (first->first->kind != second->first->kind)
        return first->first->kind < second->first->kind ? -1 : 1;
    return strverscmp(first->first->arch ? first->first->arch : "",
                      second->first->arch ? second->first->arch : "");
}

static void print_group(struct table *table, const struct group *group)
{
    static const char *const reasons[] = {
        [OFFKIT_FATE_LOADED] = "loaded",
        [OFFKIT_FATE_LINKED] = "for a device link",
        [OFFKIT_FATE_FUTURE] = "for later GPUs",
        [OFFKIT_FATE_FILLER] = "its container may not be empty",
        [OFFKIT_FATE_OTHER_VENDOR] = "no GPU of this vendor is named",
        [OFFKIT_FATE_NOT_CHOSEN] = "not a GPU's to choose",
        [OFFKIT_FATE_IN_DATA] = "among the program's data",
        [OFFKIT_FATE_REFERENCED] = "the host refers into its container"};
    table_text(table, group->fate == OFFKIT_FATE_DROPPED ? "drop" : "keep");
    table_text(table, offkit_kind_name(group->first->kind));
    table_text(table, offkit_image_target(group->first));
    table_number(table, (int64_t)group->count);
    table_size(table, group->size);
    table_text(table, reasons[group->fate]);
}

static void print_groups(struct buffer *out, offkit_images images, const offkit_fate *fates)
{
    static const struct column columns[] = {
        {"ACTION"}, {"KIND"}, {"ARCH"}, {"IMAGES", COLUMN_NUMBER}, {"STORED", COLUMN_NUMBER},
        {"WHY"}};
    struct table table = TABLE(columns, 2);
    struct group *groups = resize(NULL, images.count, sizeof *groups);
    for (size_t i = 0; i < images.count; i++)
        groups[i] = (struct group){fates[i], images.items[i], 1, images.items[i]->stored_size};
    qsort(groups, images.count, sizeof *groups, compare_groups);
    for (size_t i = 0; i < images.count;) {
        struct group group = groups[i];
        for (i++; i < images.count && compare_groups(&group, &groups[i]) == 0; i++) {
            group.count++;
            group.size += groups[i].size;
        }
        print_group(&table, &group);
    }
    table_print(&table, out);
    free(groups);
}

static void print_sizes(struct buffer *out, uint64_t old_size, uint64_t new_size)
{
    buffer_printf(out, "%s -> %s", spell_size(old_size).text, spell_size(new_size).text);
    if (new_size < old_size)
        buffer_printf(out, ", %s %s (%.0f%%)", dry_run ? "would save" : "saved",
                      spell_size(old_size - new_size).text,
                      100 * (double)(old_size - new_size) / (double)old_size);
    buffer_puts(out, "\n");
}

static void print_notes(struct buffer *out, const offkit_pruning *pruning)
{
    for (size_t i = 0; i < gpus.count; i++)
        if (!pruning->served[i])
            buffer_printf(out, "  It has no code for %s.\n", gpus.items[i]);
    if (pruning->in_data_size)
        buffer_printf(
            out, "  %s in containers among the program's data are left alone; see --in-data.\n",
            spell_size(pruning->in_data_size).text);
    if (pruning->pinned_count) {
        buffer_puts(out, "  ");
        append_count(out, pruning->pinned_count, "container");
        buffer_puts(out, " could not move, and shrank in place; the room left over is zeros.\n");
    }
}

static void print_text(struct summary *summary, const char *path, offkit_images images,
                       const offkit_pruning *pruning)
{
    append_styled(&summary->out, STYLE_BOLD, path);
    buffer_puts(&summary->out, ": ");
    if (pruning->changed)
        print_sizes(&summary->out, pruning->old_size, pruning->new_size);
    else
        buffer_printf(&summary->out, "%s, nothing to drop\n", spell_size(pruning->old_size).text);
    if (!summary->is_brief)
        print_groups(&summary->out, images, pruning->fates);
    print_notes(&summary->out, pruning);
}

static void print_json(struct json *json, offkit_images images, const offkit_pruning *pruning)
{
    json_bool(json, "changed", pruning->changed);
    json_number(json, "old_size", pruning->old_size);
    json_number(json, "new_size", pruning->new_size);
    json_number(json, "dropped_size", pruning->dropped_size);
    json_number(json, "in_data_size", pruning->in_data_size);
    json_number(json, "pinned_containers", pruning->pinned_count);
    json_open(json, "served", '{');
    for (size_t i = 0; i < gpus.count; i++)
        json_number(json, gpus.items[i], pruning->served[i]);
    json_close(json, '}');
    json_open(json, "images", '[');
    for (size_t i = 0; i < images.count; i++) {
        json_open(json, NULL, '{');
        print_image_json(json, images.items[i]);
        json_bool(json, "kept", pruning->fates[i] != OFFKIT_FATE_DROPPED);
        json_string(json, "fate", offkit_fate_name(pruning->fates[i]));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void start_json(struct json *json)
{
    json_open(json, NULL, '{');
    json_number(json, "version", 1);
    json_bool(json, "dry_run", dry_run);
    json_open(json, "gpus", '[');
    FOR_EACH (gpu, gpus)
        json_string(json, NULL, *gpu);
    json_close(json, ']');
    json_open(json, "files", '[');
}

static void add_file(void *context, const char *path, const offkit_file *file,
                     const offkit_pruning *pruning, const offkit_error *problem)
{
    struct summary *summary = context;
    if (problem) {
        report("%s; left as it is", problem->message);
        summary->damaged |= problem->status == OFFKIT_MALFORMED;
    } else {
        summary->files++;
        summary->old_size += pruning->old_size;
        summary->new_size += pruning->new_size;
    }
    if (settings.json) {
        json_open(&summary->json, NULL, '{');
        json_string(&summary->json, "path", path);
        json_string(&summary->json, "problem", problem ? problem->message : NULL);
        if (!problem)
            print_json(&summary->json, offkit_file_images(file), pruning);
        json_close(&summary->json, '}');
    } else if (!problem && (dry_run || !same_text(settings.output, "-"))) {
        print_text(summary, path, offkit_file_images(file), pruning);
        flush(&summary->out);
    }
}

static offkit_status prune_operand(struct summary *summary, const char *path, offkit_error *err)
{
    const char *destination = dry_run ? NULL : settings.output;
    if (is_folder(path)) {
        summary->is_brief = true;
        return offkit_prune_tree(path, &options, destination, add_file, summary, err);
    }
    offkit_open_options how = {sizeof how, .jobs = settings.jobs};
    offkit_output output = {destination};
    offkit_pruning *pruning = NULL;
    offkit_file *file;
    offkit_status result = offkit_open(path, &how, &file, err);
    if (!result)
        result = offkit_prune(file, &options, destination ? &output : NULL, &pruning, err);
    if (!result)
        add_file(summary, path, file, pruning, NULL);
    offkit_free(pruning);
    offkit_close(file);
    return result;
}

static void check_usage(struct words operands)
{
    if (!operands.count)
        die_of_usage("no file is given");
    if (!gpu_lists.count)
        die_of_usage("no GPU is given; add --gpu");
    if (settings.output && options.in_place)
        die_of_usage("give either -o or --in-place");
    if (!dry_run && !options.in_place && (!settings.output || !*settings.output))
        die_of_usage("no output is given; add -o, --in-place or --dry-run");
    if (settings.output && operands.count > 1)
        die_of_usage("-o takes one file or folder; for several use --in-place");
    if (settings.json && !dry_run && same_text(settings.output, "-"))
        die_of_usage("--json and -o - would both write to standard output");
}

static void finish(struct summary *summary)
{
    if (settings.json) {
        json_close(&summary->json, ']');
        json_number(&summary->json, "old_size", summary->old_size);
        json_number(&summary->json, "new_size", summary->new_size);
        json_close(&summary->json, '}');
    } else if (summary->files > 1) {
        append_count(&summary->out, summary->files, "file");
        buffer_puts(&summary->out, " with device code: ");
        print_sizes(&summary->out, summary->old_size, summary->new_size);
    }
    flush(&summary->out);
    buffer_free(&summary->out);
}

static enum exit_status run(struct words operands)
{
    struct summary summary = {.json = {.out = &summary.out, .inline_depth = 4},
                              .is_brief = operands.count > 1};
    check_usage(operands);
    offkit_devices devices = parse_gpu_lists(gpu_lists, 0);
    FOR_EACH (device, devices)
        words_push(&gpus, device->gpu.name);
    options.gpus = gpus.items;
    options.gpu_count = gpus.count;
    options.jobs = settings.jobs;
    options.in_place &= !dry_run;
    if (settings.json)
        start_json(&summary.json);
    FOR_EACH (path, operands) {
        offkit_error err;
        offkit_status status = prune_operand(&summary, *path, &err);
        if (status)
            report("%s", err.message);
        summary.damaged |= status && status != OFFKIT_NO_MATCH;
    }
    finish(&summary);
    return summary.damaged ? EXIT_ERROR : summary.files ? EXIT_YES : EXIT_NO;
}

const struct command prune_command = {
    "prune",
    "drop the images that chosen GPUs never load, even from linked libraries",
    "[OPTION...] FILE|DIR --gpu GPU[,GPU...] -o OUT\n"
    "[OPTION...] FILE|DIR... --gpu GPU[,GPU...] --in-place|--dry-run",
    "offkit prune libcublas.so.13 --gpu sm_89,sm_90 -o small/libcublas.so.13\n"
    "offkit prune venv/lib --gpu gfx1030 --dry-run",
    {flags, output_flags, json_flags},
    run,
};
