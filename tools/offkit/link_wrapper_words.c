/* The options of clang-linker-wrapper, as the drivers of LLVM 19 to 22 give them. */
#include "link.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_LINKER "/usr/bin/ld"

/* An option of the device's compiler or linker whose value is still to come. */
static const char *awaiting;
static bool saves_temps, device_whole_archive;

_Noreturn static void refuse(const char *word)
{
    die("cannot honour %s; leave it out, or link without -B", word);
}

/* What follows -O. */
static void set_optimization(const char *level)
{
    request.options.optimization = (char)(is_among(level, "0 1 2 3 s z") ? *level
                                          : is_among(level, "fast 4")    ? '3'
                                                                         : '1');
}

static void add_device_input(const char *triple, const char *name, bool search)
{
    request_input((offkit_link_input){name, .role = OFFKIT_LINK_DEVICE, .search = search,
                                      .whole_archive = device_whole_archive, .triple = triple});
}

/* The second word of an option that has two. */
static bool complete_awaited(const char *triple, const char *word)
{
    const char *option = awaiting;
    awaiting = NULL;
    if (same_text(option, "-mllvm"))
        request_argument(OFFKIT_TOOL_LLVM, triple, word);
    else if (same_text(option, "-Xcuda-ptxas"))
        request_argument(OFFKIT_TOOL_PTXAS, triple, word);
    else if (same_text(option, "-L"))
        words_push(&request.library_paths, word);
    else if (same_text(option, "-l"))
        add_device_input(triple, word, true);
    else if (option)
        request_argument(OFFKIT_TOOL_LINKER, triple, word);
    return option != NULL;
}

static void read_device_linker_word(const char *word)
{
    const char *triple = take_triple(&word), *rest;
    if (complete_awaited(triple, word) || same_text(word, "-lompdevice"))
        return; /* OpenMP's device runtime is found when it is needed */
    if (is_among(word, "-mllvm -L -l")) {
        awaiting = word;
    } else if ((rest = after(word, "-mllvm=")) || (rest = after(word, "--mllvm="))) {
        request_argument(OFFKIT_TOOL_LLVM, triple, rest);
    } else if ((rest = after(word, "-plugin-opt=")) || (rest = after(word, "--plugin-opt="))) {
        if (*rest == 'O')
            set_optimization(rest + 1);
        else
            request_argument(OFFKIT_TOOL_LLVM, triple, rest);
    } else if ((rest = after(word, "--lto-O"))) {
        set_optimization(rest);
    } else if ((rest = after(word, "--lto-newpm-passes="))) {
        request.options.passes = rest;
    } else if (starts_with(word, "--lto-") && !starts_with(word, "--lto-partitions=")) {
        refuse(word);
    } else if ((rest = after(word, "-L"))) {
        words_push(&request.library_paths, rest);
    } else if ((rest = after(word, "-l"))) {
        add_device_input(triple, rest, true);
    } else if (is_among(word, "--whole-archive --no-whole-archive")) {
        device_whole_archive = !starts_with(word, "--no-");
    } else if (*word != '-' && access(word, F_OK) == 0) {
        add_device_input(triple, word, false);
    } else if (!starts_with(word, "--lto-")) {
        request_argument(OFFKIT_TOOL_LINKER, triple, word);
        awaiting =
            is_among(word, "-rpath --rpath -T --script --version-script -z -u") ? word : NULL;
    }
}

/* These shape how the stock tools go about the link, or matter only to a compile. */
static bool has_no_effect(const char *word)
{
    return starts_with(word, "-flto") || (starts_with(word, "-W") && !strchr(word, ',')) ||
           starts_with(word, "-Rno-") || starts_with(word, "-gno-") ||
           is_among(word, "-fno-lto -w -fno-save-optimization-record");
}

static void read_device_compiler_word(const char *word)
{
    const char *triple = take_triple(&word), *rest;
    if (complete_awaited(triple, word) || has_no_effect(word))
        return;
    if (is_among(word, "-mllvm -Xcuda-ptxas"))
        awaiting = word;
    else if ((rest = after(word, "-O")))
        set_optimization(rest);
    else if (starts_with(word, "-g"))
        request.options.debug = !is_among(word, "-g0 -ggdb0");
    else if (same_text(word, "-v"))
        request.options.verbose = true;
    else if (starts_with(word, "-save-temps"))
        saves_temps = true;
    else if (is_among(word, "-nogpulib --no-offloadlib"))
        request.options.no_default_libraries = true;
    else if ((rest = after(word, "--cuda-path=")))
        request.options.cuda_path = rest;
    else if ((rest = after(word, "-fuse-ld=")))
        request.options.cpu_linker = strchr(rest, '/') ? rest : join("ld.", rest);
    else if ((rest = after(word, "--rocm-path=")))
        request.options.rocm_path = rest;
    else if ((rest = after(word, "-Rpass")))
        request_argument(OFFKIT_TOOL_LLVM, triple, join("-pass-remarks", rest));
    else if ((rest = after(word, "-mcode-object-version=")))
        request_argument(OFFKIT_TOOL_LLVM, triple, join("-amdhsa-code-object-version=", rest));
    else
        refuse(word);
}

/* KIND-TRIPLE-ARCH=PATH */
static void add_bitcode_library(const char *word, const char *value)
{
    const char *path = strchr(value, '='),
               *id = path ? keep_text(value, (size_t)(path - value)) : "";
    const char *triple = strchr(id, '-'), *arch = strrchr(id, '-');
    offkit_link_input input = {.role = OFFKIT_LINK_DEVICE_LIBRARY};
    if (!path || triple == arch ||
        offkit_runtime_parse(keep_text(id, (size_t)(triple - id)), &input.runtime, NULL))
        refuse(word);
    input.name = path + 1;
    input.triple = keep_text(triple + 1, (size_t)(arch - triple - 1));
    input.arch = arch + 1;
    request_input(input);
}

static bool read_device_option(const char *word)
{
    const char *rest;
    if ((rest = after(word, "--device-linker=")))
        read_device_linker_word(rest);
    else if ((rest = after(word, "--device-compiler=")))
        read_device_compiler_word(rest);
    else if ((rest = after(word, "--opt-level=O")))
        set_optimization(rest);
    else if ((rest = after(word, "--ptxas-arg=")))
        request_argument(OFFKIT_TOOL_PTXAS, NULL, rest);
    else if ((rest = after(word, "--offload-opt=-passes=")) ||
             (rest = after(word, "--offload-opt=--passes=")))
        request.options.passes = rest;
    else if ((rest = after(word, "--offload-opt=")) || (rest = after(word, "-offload-opt=")))
        request_argument(OFFKIT_TOOL_LLVM, NULL, rest);
    else if (starts_with(word, "--pass-remarks"))
        request_argument(OFFKIT_TOOL_LLVM, NULL, word);
    else if ((rest = after(word, "--bitcode-library=")))
        add_bitcode_library(word, rest);
    else if ((rest = after(word, "--builtin-bitcode="))) {
        const char *triple = take_triple(&rest);
        request_input(
            (offkit_link_input){rest, .role = OFFKIT_LINK_DEVICE_LIBRARY, .triple = triple});
    } else if (same_text(word, "--device-debug"))
        request.options.debug = true;
    else if (same_text(word, "--embed-bitcode"))
        request.options.jit = true;
    else
        return same_text(word, "--clang-backend");
    return true;
}

static unsigned read_number(const char *name, const char *value)
{
    unsigned number;
    set_number(&(struct flag){name, .target = &number}, value);
    return number;
}

static bool read_wrapper_option(const char *word, struct wrapping *wrapping)
{
    offkit_link_options *options = &request.options;
    offkit_error err;
    const char *rest;
    if ((rest = after(word, "--linker-path=")))
        wrapping->linker = rest;
    else if ((rest = after(word, "--host-triple=")))
        options->host = rest;
    else if ((rest = after(word, "--cuda-path=")))
        options->cuda_path = rest;
    else if ((rest = after(word, "--should-extract=")))
        push_list(&request.extra_archs, rest);
    else if ((rest = after(word, "--wrapper-jobs=")))
        options->jobs = same_text(rest, "jobserver") ? 1 : read_number("wrapper-jobs", rest);
    else if ((rest = after(word, "--compression-level=")) ||
             (rest = after(word, "-compression-level=")))
        options->compression.level = (int)read_number("compression-level", rest);
    else if ((rest = after(word, "--rtl-flags=")))
        check(offkit_rtl_flags_parse(rest, &options->rtl_flags, &err), &err);
    else if (is_among(word, "--compress -compress"))
        options->compression.codec = OFFKIT_CODEC_ZSTD;
    else if (same_text(word, "--wrapper-verbose"))
        options->verbose = true;
    else if (same_text(word, "--save-temps"))
        saves_temps = true;
    else if (same_text(word, "--emit-fatbin-only"))
        wrapping->fatbin_only = true;
    else if (is_among(word, "--dry-run --print-wrapped-module") ||
             starts_with(word, "--wrapper-time-trace") || starts_with(word, "--override-image="))
        refuse(word);
    else
        return is_among(word, "-- --no-canonical-prefixes");
    return true;
}

/* The stock wrapper links a CPU's code with the system's linker, whichever the host has. Of those,
 * gold is done soonest, but arguments for the device's linker may not be meant for it. */
static const char *choose_cpu_linker(const char *host_linker)
{
    const offkit_link_options *options = &request.options;
    bool has_arguments = false;
    for (size_t i = 0; i < options->argument_count; i++)
        has_arguments |= request.arguments[i].tool == OFFKIT_TOOL_LINKER;
    if (options->sysroot || (options->host && strncmp(options->host, NATIVE_TRIPLE,
                                                      strcspn(NATIVE_TRIPLE, "-") + 1) != 0))
        return host_linker;
    if (!has_arguments && access(SYSTEM_LINKER ".gold", X_OK) == 0)
        return SYSTEM_LINKER ".gold";
    return access(SYSTEM_LINKER, X_OK) == 0 ? SYSTEM_LINKER : host_linker;
}

static void finish_options(const struct wrapping *wrapping)
{
    offkit_link_options *options = &request.options;
    const char *linker = wrapping->linker ? path_base(wrapping->linker) : "";
    if (awaiting)
        die("%s needs a value, for the device's link", awaiting);
    options->looks_back = strstr(linker, "lld") || strstr(linker, "mold");
    if (!options->cpu_linker)
        options->cpu_linker = choose_cpu_linker(wrapping->linker);
    options->openmp_stays_plain = true;
    options->save_temps = saves_temps ? path_base(wrapping->output) : NULL;
    options->compression.level = options->compression.codec ? options->compression.level : 0;
}

void read_wrapper_words(struct words words, struct wrapping *wrapping)
{
    wrapping->output = "a.out";
    for (size_t i = 0, count = 1; i < words.count; i += count, count = 1) {
        const char *word = words.items[i], *output = wrapping->output;
        if (same_text(word, "-mllvm") && i + 1 < words.count) {
            request_argument(OFFKIT_TOOL_LLVM, NULL, words.items[++i]);
        } else if (!read_device_option(word) && !read_wrapper_option(word, wrapping)) {
            count = read_linker_words((struct words){words.items + i, words.count - i}, wrapping);
            for (size_t j = 0; j < count; j++)
                words_push(&wrapping->host_words, words.items[i + j]);
        }
        if (wrapping->output != output)
            wrapping->object_position = wrapping->host_words.count;
    }
    finish_options(wrapping);
}
