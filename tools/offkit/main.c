#include "command.h"
#include "link.h"
#include "table.h"

#include "support/text.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

extern const struct command wrap_command, inspect_command, pack_command, unpack_command,
    extract_command, embed_command, check_command, size_command, diff_command, prune_command,
    link_command, compile_command, run_mlir_command;

static const struct command *const commands[] = {
    &wrap_command,  &inspect_command, &pack_command,     &unpack_command, &extract_command,
    &embed_command, &check_command,   &size_command,     &diff_command,   &prune_command,
    &link_command,  &compile_command, &run_mlir_command,
};

static void append_help(struct buffer *out)
{
    buffer_puts(out,
                "Usage: offkit COMMAND [OPTION...] FILE...\n"
                "Wrap GPU device images into host objects; pack, inspect and extract them.\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        buffer_printf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    buffer_puts(out, "\nA FILE of - is standard input, and @FILE gives more arguments.\n"
                     "The exit status is 0 for done or yes, 1 for no, and 2 for an error.\n"
                     "`offkit COMMAND --help` lists a command's options.\n"
                     "`offkit --print-wrapper-dir` gives the folder for `clang -B`.\n\n"
                     "Example:\n  offkit wrap saxpy.cubin -o k.o --header k.h\n");
}

/* A mapped input that is cut short faults when read. Outputs have no name yet, so none is left. */
static void input_vanished(int signal_number)
{
    (void)signal_number;
    static const char message[] = "offkit: an input file was truncated while it was being read\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_ERROR);
}

static void prepare_process(void)
{
    /* Buffers for unpacked images come and go, and faulting their pages in again is slow. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 128 * MIB);
    struct rlimit files;
    terminal_init();
    signal(SIGBUS, input_vanished);
    /* A write past the file size limit then fails like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* The more files stay open and unnamed, the less a kill can leave behind. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX_OF(files.rlim_cur, MIN_OF(files.rlim_max, 8192));
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (same_text(commands[i]->name, name))
            return commands[i];
    die_of_usage("unknown command '%s'", name);
}

int main(int argc, char **argv)
{
    prepare_process();
    struct words words =
        expand_response_files((struct words){(const char **)argv + 1, (size_t)argc - 1});
    if (argc && same_text(path_base(argv[0]), WRAPPER_NAME))
        return run_wrapper(words);
    if (!words.count)
        die_of_usage("no command is given");
    const char *first = words.items[0];
    if (same_text(first, "help") && words.count > 1)
        return (int)run_command(find_command(words.items[1]),
                                (struct words){(const char *[]){first, "--help"}, 2});

    CLEANUP(buffer_free) struct buffer out = {0};
    if (same_text(first, "--help") || same_text(first, "-h") || same_text(first, "help"))
        append_help(&out);
    else if (same_text(first, "--version"))
        buffer_printf(&out, "offkit %s\n", offkit_version());
    else if (same_text(first, "--print-wrapper-dir"))
        append_wrapper_folder(&out);
    else
        return (int)run_command(find_command(first), words);
    flush(&out);
    return EXIT_YES;
}
