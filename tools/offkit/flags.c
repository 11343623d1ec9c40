/* From the command line to a running command. */
#include "command.h"

#include "support/text.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FLAGS = 64, FIRST_LONG_CODE = 256, HELP_COLUMN = 28 };

struct settings settings = {.selector.size = sizeof settings.selector};
static const struct command *current;

void die_of_usage(const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    die("%s; see `offkit %s%s--help`", message, current ? current->name : "", current ? " " : "");
}

void set_switch(const struct flag *flag, const char *value)
{
    (void)value;
    *(bool *)flag->target = true;
}

/* Letting the last one win would silently drop the others. */
void set_text(const struct flag *flag, const char *value)
{
    const char **target = flag->target;
    if (*target && strcmp(*target, value) != 0)
        die_of_usage("--%s is given twice, as '%s' and '%s'", flag->name, *target, value);
    *target = value;
}

static unsigned parse_number(const char *flag_name, const char *text)
{
    char *end;
    errno = 0;
    unsigned long number = strtoul(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || number > INT_MAX)
        die_of_usage("--%s needs a whole number, not '%s'", flag_name, text);
    return (unsigned)number;
}

void set_number(const struct flag *flag, const char *value)
{
    *(unsigned *)flag->target = parse_number(flag->name, value);
}

void add_word(const struct flag *flag, const char *value)
{
    words_push(flag->target, value);
}

void set_compression(const struct flag *flag, const char *value)
{
    offkit_compression *compression = flag->target;
    offkit_error err;
    char codec[32];
    value = value ? value : "zstd";
    const char *colon = strchr(value, ':');
    size_t length = colon ? (size_t)(colon - value) : strlen(value);
    snprintf(codec, sizeof codec, "%.*s", (int)MIN_OF(length, sizeof codec), value);
    check(offkit_codec_parse(codec, &compression->codec, &err), &err);
    compression->decompress = compression->codec == OFFKIT_CODEC_NONE;
    compression->level = colon ? (int)parse_number(flag->name, colon + 1) : 0;
}

static void add_index(const struct flag *flag, const char *value)
{
    static size_t *indices;
    offkit_selector *selector = &settings.selector;
    for (const char *at = value; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        char number[32];
        snprintf(number, sizeof number, "%.*s", (int)MIN_OF(strcspn(at, ","), sizeof number), at);
        selector->indices = indices = resize(indices, selector->index_count + 1, sizeof *indices);
        indices[selector->index_count++] = parse_number(flag->name, number);
    }
}

const struct flag output_flags[] = {
    {"output", 'o', "PATH", "where to write; - is standard output", set_text,
     (void *)&settings.output},
    {0},
};

const struct flag json_flags[] = {
    {"json", 0, NULL, "print JSON", set_switch, &settings.json},
    {0},
};

const struct flag selector_flags[] = {
    {"arch", 0, "GLOB", "only images of this arch, as recorded", set_text,
     (void *)&settings.selector.arch},
    {"gpu", 0, "GPU", "only what this GPU would load: sm_90, 9.0, gfx90a:xnack-", set_text,
     (void *)&settings.selector.gpu},
    {"kind", 0, "KIND", "only cubin, ptx, ltoir, amdgpu, elf, bitcode or spirv", set_text,
     (void *)&settings.selector.kind},
    {"runtime", 0, "NAME", "only images for openmp, cuda, hip, sycl or none", set_text,
     (void *)&settings.selector.runtime},
    {"kernel", 0, "GLOB", "only images with this kernel, mangled or demangled", set_text,
     (void *)&settings.selector.kernel},
    {"index", 0, "N[,N...]", "only the images with these numbers", add_index, NULL},
    {0},
};

bool has_selector(void)
{
    const offkit_selector *selector = &settings.selector;
    return selector->arch || selector->gpu || selector->kind || selector->runtime ||
           selector->kernel || selector->index_count;
}

static void print_help(const struct flag *flag, const char *value);

static const struct flag universal_flags[] = {
    {"jobs", 'j', "N", "use N threads (default: every core)", set_number, &settings.jobs},
    {"help", 'h', NULL, "show this help", print_help, NULL},
    {0},
};

static bool has_flag(const struct flag *const *flags, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (same_text(flags[i]->name, name))
            return true;
    return false;
}

/* A command's own flag hides a shared one of the same name in a later group. */
static size_t gather_flags(const struct flag *flags[MOST_FLAGS])
{
    size_t count = 0;
    for (size_t group = 0; group <= MOST_FLAG_GROUPS; group++) {
        const struct flag *flag =
            group < MOST_FLAG_GROUPS ? current->flags[group] : universal_flags;
        for (; flag && flag->name && count < MOST_FLAGS; flag++)
            if (!has_flag(flags, count, flag->name))
                flags[count++] = flag;
    }
    return count;
}

static void print_lines(struct buffer *out, const char *first, const char *later, const char *name,
                        const char *lines)
{
    for (const char *lead = first; *lines; lead = later) {
        size_t length = strcspn(lines, "\n");
        buffer_printf(out, "%s%s%s%.*s\n", lead, name, *name ? " " : "", (int)length, lines);
        lines += length + (lines[length] != 0);
    }
}

static void print_flag(struct buffer *out, const struct flag *flag)
{
    size_t start = out->size;
    if (flag->letter)
        buffer_printf(out, "  -%c, --%s", flag->letter, flag->name);
    else
        buffer_printf(out, "      --%s", flag->name);
    if (flag->value)
        buffer_printf(out, "%s%s", flag->value[0] == '[' ? "" : " ", flag->value);
    size_t width = out->size - start;
    if (width + 2 > HELP_COLUMN) {
        buffer_puts(out, "\n");
        width = 0;
    }
    buffer_printf(out, "%*s%s\n", (int)(HELP_COLUMN - width), "", flag->help);
}

static void print_help(const struct flag *flag, const char *value)
{
    (void)flag, (void)value;
    struct buffer out = {0};
    const struct flag *flags[MOST_FLAGS];
    print_lines(&out, "Usage: offkit ", "       offkit ", current->name, current->usage);
    buffer_printf(&out, "%c%s.\n\n", current->summary[0] - 'a' + 'A', current->summary + 1);
    for (size_t i = 0, count = gather_flags(flags); i < count; i++)
        print_flag(&out, flags[i]);
    buffer_puts(&out, "\nExample:\n");
    print_lines(&out, "  ", "  ", "", current->example);
    flush(&out);
    buffer_free(&out);
    exit(EXIT_YES);
}

static const struct flag *find_flag(const struct flag *const *flags, size_t count, int code)
{
    for (size_t i = 0; i < count; i++)
        if (code == flags[i]->letter || code == FIRST_LONG_CODE + (int)i)
            return flags[i];
    return NULL;
}

static void parse_flags(int argc, char *const *argv)
{
    const struct flag *flags[MOST_FLAGS];
    struct option options[MOST_FLAGS + 1] = {0};
    /* '-' keeps operands in order among the flags, and ':' leaves the messages to us. */
    char letters[2 * MOST_FLAGS + 3] = "-:", *next_letter = letters + 2;
    size_t count = gather_flags(flags);
    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = flags[i];
        int argument = !flag->value            ? no_argument
                       : flag->value[0] == '[' ? optional_argument
                                               : required_argument;
        options[i] = (struct option){flag->name, argument, NULL, FIRST_LONG_CODE + (int)i};
        if (flag->letter)
            *next_letter++ = flag->letter;
        if (flag->letter && flag->value)
            *next_letter++ = ':';
    }
    for (int code, at = 1; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;
         at = optind) {
        const struct flag *flag = find_flag(flags, count, code);
        if (flag)
            flag->apply(flag, optarg);
        else if (code == 1)
            words_push(&settings.operands, optarg);
        else
            die_of_usage(code == ':' ? "%s needs a value" : "unknown or misused option %s",
                         argv[at]);
    }
    while (optind < argc)
        words_push(&settings.operands, argv[optind++]);
}

enum exit_status run_command(const struct command *command, struct words words)
{
    current = command;
    parse_flags((int)words.count, (char *const *)words.items);
    settings.selector.jobs = settings.jobs;
    return command->run(settings.operands);
}
