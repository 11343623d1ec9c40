#include "link.h"

#include "support/text.h"

#include <string.h>

static const char *emit;
static size_t operands_seen;
/* Files that are named by flags, which the output must not replace either. */
static struct words flag_files;

/* Order matters to a linker, so the operands so far go in before a flag has its effect. */
static void catch_up(void)
{
    while (operands_seen < settings.operands.count)
        request_host_input(settings.operands.items[operands_seen++], false);
}

static void add_library(const struct flag *flag, const char *value)
{
    (void)flag;
    catch_up();
    request_host_input(value, true);
}

static void set_whole_archive(const struct flag *flag, const char *value)
{
    (void)value;
    catch_up();
    request.mode.whole_archive = !starts_with(flag->name, "no-");
}

static void add_device_code(const struct flag *flag, const char *value)
{
    catch_up();
    const char *triple = take_triple(&value);
    bool is_library = ends_with(flag->name, "library");
    words_push(&flag_files, value);
    request_input((offkit_link_input){
        value, .role = is_library ? OFFKIT_LINK_DEVICE_LIBRARY : OFFKIT_LINK_DEVICE,
        .whole_archive = !is_library, .triple = triple});
}

static void add_targets(const struct flag *flag, const char *value)
{
    push_list(flag->target, value);
}

static void add_argument(const struct flag *flag, const char *value)
{
    offkit_link_tool tool = starts_with(flag->name, "linker")  ? OFFKIT_TOOL_LINKER
                            : starts_with(flag->name, "ptxas") ? OFFKIT_TOOL_PTXAS
                                                               : OFFKIT_TOOL_LLVM;
    const char *triple = take_triple(&value);
    request_argument(tool, triple, value);
}

static void set_optimization(const struct flag *flag, const char *value)
{
    if (strlen(value) != 1)
        die_of_usage("--%s is 0, 1, 2, 3, s or z", flag->name);
    request.options.optimization = *value;
}

static void set_rtl_flags(const struct flag *flag, const char *value)
{
    offkit_error err;
    check(offkit_rtl_flags_parse(value, flag->target, &err), &err);
}

static const struct flag input_flags[] = {
    {"library", 'l', "NAME", "search for libNAME.so, then libNAME.a", add_library, NULL},
    {"library-path", 'L', "DIR", "search here for libraries, the device's too", add_word,
     &request.library_paths},
    {"whole-archive", 0, NULL, "take every member of the archives that follow", set_whole_archive,
     NULL},
    {"no-whole-archive", 0, NULL, "take members only as needed again", set_whole_archive, NULL},
    {"undefined", 'u', "SYMBOL", "take the member that defines this host symbol", add_word,
     &request.undefined},
    {"device", 0, "FILE", "device code outside a fat object; TRIPLE=FILE for one only",
     add_device_code, NULL},
    {"device-library", 0, "FILE", "likewise, taken only if needed", add_device_code, NULL},
    {"no-default-libraries", 0, NULL, "do not look for OpenMP's runtime, libdevice or ROCm's",
     set_switch, &request.options.no_default_libraries},
    {"cuda-path", 0, "DIR", "the CUDA toolkit, for ptxas, nvlink and libdevice", set_text,
     (void *)&request.options.cuda_path},
    {"rocm-path", 0, "DIR", "ROCm, for its device libraries", set_text,
     (void *)&request.options.rocm_path},
    {0},
};

static const struct flag product_flags[] = {
    {"target", 0, "NAME[,NAME...]", "link only these archs or triples", add_targets,
     &request.targets},
    {"emit", 0, "WHAT", "obj (the default), images, or one target's archive or bitcode", set_text,
     (void *)&emit},
    {"optimize", 'O', "LEVEL", "for bitcode and PTX: 0, 1, 2 (the default), 3, s or z",
     set_optimization, NULL},
    {"debug", 'g', NULL, "have ptxas and nvlink keep debug information", set_switch,
     &request.options.debug},
    {"rtl-flags", 0, "NAME[=N],...", "set OpenMP's __omp_rtl_NAME, as in debug_kind=3",
     set_rtl_flags, &request.options.rtl_flags},
    {"jit", 0, NULL, "leave OpenMP's GPU images as bitcode", set_switch, &request.options.jit},
    {"compress", 0, "[=CODEC[:LEVEL]]", "compress the images", set_compression,
     &request.options.compression},
    {"host", 0, "TRIPLE", "the object's machine (default: that of the inputs)", set_text,
     (void *)&request.options.host},
    {0},
};

static const struct flag tool_flags[] = {
    {"linker", 0, "PROGRAM", "link CPU code with this ld, not with cc", set_text,
     (void *)&request.options.cpu_linker},
    {"linker-arg", 0, "ARG", "pass to the device's linker; TRIPLE=ARG for one only", add_argument,
     NULL},
    {"ptxas-arg", 0, "ARG", "pass to ptxas", add_argument, NULL},
    {"llvm-arg", 0, "ARG", "pass to LLVM, as clang's -mllvm does", add_argument, NULL},
    {"passes", 0, "PIPELINE", "run these LLVM passes in place of lto<O2>", set_text,
     (void *)&request.options.passes},
    {"save-temps", 0, "PREFIX", "keep the intermediate files as PREFIX.*", set_text,
     (void *)&request.options.save_temps},
    {"verbose", 'v', NULL, "show the members taken and the commands run", set_switch,
     &request.options.verbose},
    {0},
};

static void write_images(offkit_link_inputs inputs, offkit_output *output)
{
    offkit_pack_options options = {sizeof options, .compression = request.options.compression};
    offkit_file *linked;
    offkit_error err;
    check(offkit_link_images(inputs, &request.options, &linked, &err), &err);
    offkit_status status = offkit_pack(offkit_file_images(linked), &options, output, &err);
    offkit_close(linked);
    check(status, &err);
}

static enum exit_status link_files(struct words operands)
{
    offkit_output output = {required_output(operands)};
    offkit_error err;
    refuse_overwriting(output.path, flag_files);
    catch_up();
    if (!request.input_count)
        die_of_usage("no objects are given");
    request.options.jobs = settings.jobs;
    if (same_text(emit, "archive"))
        request.options.emit = OFFKIT_EMIT_ARCHIVE;
    else if (same_text(emit, "bitcode"))
        request.options.emit = OFFKIT_EMIT_BITCODE;
    else if (emit && !same_text(emit, "obj") && !same_text(emit, "images"))
        die_of_usage("--emit is obj, images, archive or bitcode");
    if (same_text(emit, "images"))
        write_images(finish_request(), &output);
    else
        check(offkit_link(finish_request(), &request.options, &output, &err), &err);
    return EXIT_YES;
}

const struct command link_command = {
    "link",
    "link the device code of fat objects and archives, then wrap it",
    "[OPTION...] OBJECT... -o OUT.o\n--emit archive|bitcode --target NAME LIBRARY.a -o OUT",
    "offkit link main.o -L. -lsolver -o device.o && cc main.o device.o -L. -lsolver -lomptarget -lomp\n"
    "offkit link --emit bitcode --target gfx90a libsolver.a -o solver.gfx90a.bc",
    {output_flags, input_flags, product_flags, tool_flags},
    link_files,
};
