/* `compile` and `run`, which share most of their options. */
#include "command.h"
#include "table.h"

#include "support/json.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <offkit/compile.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static offkit_link_options link_options = {sizeof link_options};
static offkit_compile_options options = {sizeof options, .link = &link_options};
static struct words targets, library_paths, device_modules;
static bool lists_regions;

static void release_memory(const void *memory)
{
    free((void *)memory);
}

/* A copy for strsep(), until the process ends. */
static char *copy_of(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = memcpy(resize(NULL, size, 1), text, size);
    at_end(release_memory, copy);
    return copy;
}

static void add_targets(const struct flag *flag, const char *value)
{
    for (char *rest = copy_of(value), *name; (name = strsep(&rest, ", "));)
        if (*name)
            words_push(flag->target, name);
}

static void set_product(const struct flag *flag, const char *value)
{
    static const char *const names[] = {"obj",       "fat",         "image",      "host-mlir",
                                        "host-llvm", "device-mlir", "device-llvm"};
    for (options.product = 0; !same_text(names[options.product], value);)
        if (++options.product == COUNT_OF(names))
            die_of_usage("--%s cannot write '%s'", flag->name, value);
}

static void set_runtime(const struct flag *flag, const char *value)
{
    offkit_error err;
    check(offkit_runtime_parse(value, flag->target, &err), &err);
}

static void set_requirements(const struct flag *flag, const char *value)
{
    offkit_error err;
    uint32_t bits = 0;
    check(offkit_requires_parse(value, &bits, &err), &err);
    *(uint32_t *)flag->target |= bits;
}

static void set_rtl_flags(const struct flag *flag, const char *value)
{
    offkit_error err;
    check(offkit_rtl_flags_parse(value, flag->target, &err), &err);
}

static void set_level(const struct flag *flag, const char *value)
{
    if (strlen(value) != 1)
        die_of_usage("-O takes 0, 1, 2, 3, s or z, not '%s'", value);
    *(char *)flag->target = *value;
}

static void add_library(offkit_link_input library)
{
    static offkit_link_input *items;
    options.libraries.items = items = resize(items, options.libraries.count + 1, sizeof *items);
    items[options.libraries.count++] = library;
}

static void add_host_library(const struct flag *flag, const char *value)
{
    (void)flag;
    add_library((offkit_link_input){value, .search = !strchr(value, '/')});
}

static void add_device_library(const struct flag *flag, const char *value)
{
    (void)flag;
    add_library((offkit_link_input){value, .role = OFFKIT_LINK_DEVICE_LIBRARY});
}

static uint32_t parse_field(const char *text)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    if (!isdigit((unsigned char)*text) || *end || errno || number > UINT32_MAX)
        die_of_usage("--entry needs a 32-bit number, such as 12 or 0x1f, not '%s'", text);
    return (uint32_t)number;
}

static void add_setting(const struct flag *flag, const char *value)
{
    static offkit_region_setting *items;
    offkit_region_setting setting = {OFFKIT_EVERY_REGION};
    char *rest = copy_of(value);
    if (isdigit((unsigned char)*rest))
        setting.index = parse_field(strsep(&rest, ":"));
    do {
        char *text = strsep(&rest, ","), *key = strsep(&text, "=");
        if (text && same_text(key, "parent"))
            setting.parent = text;
        else if (text && same_text(key, "device_id"))
            setting.has_device_id = true, setting.device_id = parse_field(text);
        else if (text && same_text(key, "file_id"))
            setting.has_file_id = true, setting.file_id = parse_field(text);
        else if (text && same_text(key, "line"))
            setting.has_line = true, setting.line = parse_field(text);
        else
            die_of_usage("--%s sets device_id=, file_id=, parent= and line=, not '%s'", flag->name,
                         value);
    } while (rest);
    options.settings = items = resize(items, options.setting_count + 1, sizeof *items);
    items[options.setting_count++] = setting;
}

static const struct flag building_flags[] = {
    {"offload-arch", 0, "ARCH[,ARCH...]", "compile for these: x86_64, gfx90a, sm_80", add_targets,
     &targets},
    {"device-module", 0, "FILE", "a ready device module, for its triple", add_word,
     &device_modules},
    {"runtime", 0, "NAME", "launch gpu.launch_func with cuda or hip", set_runtime,
     &options.runtime},
    {"entry", 0, "KEY=VALUE,...",
     "set device_id, file_id, parent or line; after N:, of region N only", add_setting, NULL},
    {"requires", 0, "CLAUSES", "replace omp.requires: unified_shared_memory, none",
     set_requirements, &options.requirements},
    {"rtl-flags", 0, "FLAG[=N],...", "override omp.flags: debug_kind=3,assume_no_thread_state",
     set_rtl_flags, &link_options.rtl_flags},
    {"optimize", 'O', "LEVEL", "0, 1, 2, 3, s or z (default: 2 for GPUs, 0 for CPUs)", set_level,
     &link_options.optimization},
    {"debug", 'g', NULL, "keep what a debugger and the runtime's messages use", set_switch,
     &link_options.debug},
    {"device-library", 0, "FILE", "device code to take as needed, such as OpenMP's device runtime",
     add_device_library, NULL},
    {"library", 'l', "NAME", "a library for the CPU device, and for `run`; a path has a slash",
     add_host_library, NULL},
    {"library-path", 'L', "DIR", "look for libraries there", add_word, &library_paths},
    {"cuda-path", 0, "DIR", "the CUDA toolkit", set_text, (void *)&link_options.cuda_path},
    {"rocm-path", 0, "DIR", "ROCm, for its device libraries", set_text,
     (void *)&link_options.rocm_path},
    {"save-temps", 0, "PREFIX", "keep each side's MLIR, LLVM IR and code, as PREFIX.*", set_text,
     (void *)&link_options.save_temps},
    {"verbose", 'v', NULL, "show the programs that are run", set_switch, &link_options.verbose},
    {0},
};

static const struct flag product_flags[] = {
    {"emit", 0, "WHAT", "obj, fat, image, host-mlir, host-llvm, device-mlir or device-llvm",
     set_product, NULL},
    {"host", 0, "TRIPLE", "the host (default: the module's, or this machine)", set_text,
     (void *)&link_options.host},
    {"compress", 0, "[=CODEC[:LEVEL]]", "compress the images (default: zstd)", set_compression,
     &link_options.compression},
    {"list-regions", 0, NULL, "only list the target regions and their names", set_switch,
     &lists_regions},
    {0},
};

static void log_line(void *context, const char *line)
{
    (void)context;
    report("%s", line);
}

static offkit_sources gather(struct words files)
{
    size_t count = files.count + device_modules.count;
    offkit_source *sources = resize(NULL, count, sizeof *sources);
    at_end(release_memory, sources);
    if (!files.count)
        die_of_usage("give an MLIR file");
    for (size_t i = 0; i < count; i++)
        sources[i] = (offkit_source){i < files.count ? files.items[i]
                                                     : device_modules.items[i - files.count]};
    options.targets = (offkit_strings){targets.items, targets.count};
    link_options.library_paths = (offkit_strings){library_paths.items, library_paths.count};
    link_options.jobs = settings.jobs;
    link_options.log = log_line;
    return (offkit_sources){sources, count};
}

static void print_json(struct buffer *out, offkit_source_regions regions)
{
    struct json json = {out, .inline_depth = 2};
    json_open(&json, NULL, '{');
    json_number(&json, "version", 1);
    json_open(&json, "regions", '[');
    FOR_EACH (region, regions) {
        json_open(&json, NULL, '{');
        json_number(&json, "index", (uint64_t)(region - regions.items));
        json_string(&json, "name", region->name);
        json_number(&json, "device_id", region->parts.device_id);
        json_number(&json, "file_id", region->parts.file_id);
        json_string(&json, "parent", region->parts.parent);
        json_number(&json, "line", region->parts.line);
        json_number(&json, "count", region->parts.count);
        json_string(&json, "location", region->location);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}

static void print_table(struct buffer *out, offkit_source_regions regions)
{
    static const struct column columns[] = {
        {"#", COLUMN_NUMBER}, {"DEVICE ID"},           {"FILE ID"},
        {"PARENT"},           {"LINE", COLUMN_NUMBER}, {"NAME", COLUMN_NAME}};
    struct table table = TABLE(columns, 0);
    FOR_EACH (region, regions) {
        table_number(&table, region - regions.items);
        table_printf(&table, "0x%x", (unsigned)region->parts.device_id);
        table_printf(&table, "0x%x", (unsigned)region->parts.file_id);
        table_text(&table, region->parts.parent);
        table_number(&table, region->parts.line);
        table_text(&table, region->name);
    }
    table_print(&table, out);
}

static enum exit_status list_regions(offkit_sources sources)
{
    CLEANUP(buffer_free) struct buffer out = {0};
    offkit_source_regions regions;
    offkit_error err;
    if (settings.output)
        die_of_usage("--list-regions writes no file");
    check(offkit_list_regions(sources, &options, &regions, &err), &err);
    at_end(offkit_free, regions.items);
    (settings.json ? print_json : print_table)(&out, regions);
    flush(&out);
    return regions.count ? EXIT_YES : EXIT_NO;
}

static enum exit_status compile(struct words operands)
{
    offkit_sources sources = gather(operands);
    if (lists_regions)
        return list_regions(sources);
    if (settings.json)
        die_of_usage("--json goes with --list-regions");
    offkit_output output = {required_output(operands)};
    offkit_error err;
    refuse_overwriting(output.path, device_modules);
    FOR_EACH (library, options.libraries)
        refuse_overwriting(output.path, (struct words){(const char *[]){library->name}, 1});
    check(offkit_compile(sources, &options, &output, &err), &err);
    return EXIT_YES;
}

static enum exit_status run(struct words operands)
{
    offkit_sources sources = gather((struct words){operands.items, MIN_OF(operands.count, 1U)});
    struct words argv = {0};
    offkit_error err;
    int status;
    FOR_EACH (operand, operands)
        words_push(&argv, copy_of(*operand));
    words_push(&argv, NULL);
    at_end(release_memory, (const void *)argv.items);
    /* The program's faults are its own. */
    signal(SIGBUS, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    check(offkit_run(sources, &options, argv.items, &status, &err), &err);
    exit(status);
}

const struct command compile_command = {
    "compile",
    "compile an MLIR module to a host object with its device code",
    "[OPTION...] FILE.mlir [DEVICE.mlir...] -o OUT\n[OPTION...] FILE.mlir --list-regions",
    "offkit compile prog.mlir --offload-arch x86_64 -o prog.o\ncc prog.o -lomptarget -lomp",
    {output_flags, building_flags, product_flags, json_flags},
    compile,
};

const struct command run_mlir_command = {
    "run",
    "compile an MLIR module in memory, run it, and exit with its status",
    "[OPTION...] FILE.mlir [[--] ARGUMENT...]",
    "OMP_TARGET_OFFLOAD=mandatory offkit run prog.mlir",
    {building_flags},
    run,
};
