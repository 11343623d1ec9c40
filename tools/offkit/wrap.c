#include "command.h"

#include "support/text.h"

#include <offkit/wrap.h>
#include <string.h>
#include <strings.h>

static offkit_wrap_options options = {.size = sizeof options};
static offkit_output header;
static const char *entries, *emit, *runtime;

static void add_requirements(const struct flag *flag, const char *value)
{
    (void)flag;
    uint32_t bits;
    offkit_error err;
    check(offkit_requires_parse(value, &bits, &err), &err);
    options.requirements |= bits;
}

static void add_optional(const struct flag *flag, const char *value)
{
    (void)flag;
    CLEANUP(buffer_free) struct buffer names = {0};
    buffer_puts(&names, strcasecmp(value, "all") == 0 ? "openmp,cuda,hip" : value);
    char *rest = (char *)buffer_string(&names);
    for (const char *name; (name = strsep(&rest, ","));) {
        offkit_runtime named;
        offkit_error err;
        check(offkit_runtime_parse(name, &named, &err), &err);
        options.optional |= 1U << named;
    }
}

static const struct flag flags[] = {
    {"header", 0, "FILE", "write a C and C++ header for the handles and variables", set_text,
     (void *)&header.path},
    {"entries", 0, "SOURCE", "image, host or FILE.json (default: host for compiler-made regions)",
     set_text, (void *)&entries},
    {"prefix", 0, "TEXT", "begin each handle's name so (default: OUT's stem and _)", set_text,
     (void *)&options.prefix},
    {"kernel", 0, "GLOB", "register only these kernels, mangled or demangled", set_text,
     (void *)&options.kernel},
    {"runtime", 0, "NAME", "openmp, cuda or hip (default: each image's own)", set_text,
     (void *)&runtime},
    {"optional", 0, "NAME,...", "start without these runtimes if they are missing; or all",
     add_optional, NULL},
    {"compress", 0, "[=CODEC[:LEVEL]]", "zstd; for CUDA also lz4, for HIP zlib; or none",
     set_compression, &options.compression},
    {"requires", 0, "CLAUSE,...", "OpenMP's requires clauses, such as unified_shared_memory",
     add_requirements, NULL},
    {"llvm", 0, "VERSION", "libomptarget's release, 19 to 23 (default 22)", set_number,
     &options.llvm},
    {"host", 0, "TRIPLE", "x86_64, aarch64, ppc64le or riscv64 (default: this machine)", set_text,
     (void *)&options.host},
    {"emit", 0, "FORM", "obj (the default), or c for any other host", set_text, (void *)&emit},
    {"far", 0, NULL, "keep the images beyond code and data, as for over 1 GiB", set_switch,
     &options.far},
    {0},
};

static void apply_words(void)
{
    offkit_error err;
    if (runtime)
        check(offkit_runtime_parse(runtime, &options.runtime, &err), &err);
    options.emit_c = emit && strcasecmp(emit, "c") == 0;
    if (emit && !options.emit_c && strcasecmp(emit, "obj") != 0)
        die_of_usage("--emit is obj or c, not '%s'", emit);
    if (!entries)
        return;
    options.entries = strcasecmp(entries, "image") == 0  ? OFFKIT_ENTRIES_IMAGE
                      : strcasecmp(entries, "host") == 0 ? OFFKIT_ENTRIES_HOST
                                                         : OFFKIT_ENTRIES_LIST;
    if (options.entries == OFFKIT_ENTRIES_LIST)
        options.bindings_path = entries;
}

static enum exit_status run(struct words operands)
{
    offkit_output output = {required_output(operands)};
    offkit_error err;
    apply_words();
    if (!emit && ends_with(output.path, ".c"))
        die_of_usage("%s would be an object; add --emit=c for C source", output.path);
    struct words list = {&options.bindings_path, options.bindings_path != NULL};
    refuse_overwriting(output.path, list);
    if (header.path) {
        refuse_overwriting(header.path, operands);
        refuse_overwriting(header.path, list);
        options.header = &header;
    }
    options.jobs = settings.jobs;
    check(offkit_wrap(select_images(open_images(operands)), &options, &output, &err), &err);
    return EXIT_YES;
}

const struct command wrap_command = {
    "wrap",
    "make an object that registers linked images at start-up",
    "[OPTION...] IMAGE... -o OUT.o [--header OUT.h]",
    "offkit wrap saxpy.sm_80.cubin saxpy.ptx -o k.o --header k.h\ncc main.c k.o -lcudart",
    {output_flags, flags, image_flags, selector_flags},
    run,
};
