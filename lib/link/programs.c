/* Finding and running the programs that a link needs. */
#include "link/link.h"

#include "module/child.h"
#include "module/paths.h"
#include "support/text.h"

#include <stdlib.h>
#include <unistd.h>

static const char *program_in(struct job *job, span folder, const char *name)
{
    if (!folder.size)
        return NULL;
    const char *path = arena_printf(&job->arena, "%.*s/%s", (int)folder.size, folder.data, name);
    return path && access(path, X_OK) == 0 ? path : NULL;
}

static const char *program_on_path(struct job *job, const char *name)
{
    const char *folders = getenv("PATH"), *path = NULL;
    for (span rest = span_of_string(folders ? folders : "/usr/bin:/bin"); rest.size && !path;) {
        size_t size = span_find(rest, SPAN_LITERAL(":"));
        path = program_in(job, span_first(rest, size), name);
        rest = span_from(rest, size + 1);
    }
    return path;
}

const char *cuda_folder(struct job *job)
{
    const char *const given[] = {job->link->options.cuda_path, getenv("CUDA_PATH"),
                                 getenv("CUDA_HOME")};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i] && *given[i])
            return given[i];
    const char *found = program_on_path(job, "ptxas");
    char *ptxas = found ? realpath(found, NULL) : NULL;
    const char *folder =
        ptxas && ends_with(ptxas, "/bin/ptxas")
            ? arena_string(&job->arena, span_of(ptxas, strlen(ptxas) - strlen("/bin/ptxas")))
            : NULL;
    free(ptxas);
    return folder ? folder : "/usr/local/cuda";
}

offkit_status find_program(struct job *job, const char *name, string_list *command,
                           offkit_error *err)
{
    bool is_nvidia = job->target.device == DEVICE_NVPTX, is_lld = same_text(name, "ld.lld");
    const char *path = strchr(name, '/') ? name : NULL;
    /* The ld.lld that came with the module is sure to be new enough. */
    const char *home = is_nvidia ? arena_printf(&job->arena, "%s/bin", cuda_folder(job))
                       : is_lld  ? LLVM_BINDIR
                                 : NULL;
    FOR_EACH (folder, job->link->options.program_paths)
        path = path ? path : program_in(job, span_of_string(*folder), name);
    path = path ? path : program_in(job, span_of_string(home), name);
    path = path ? path : program_on_path(job, name);
    NEED(!job->arena.failed);
    if (!path)
        return failure(err, OFFKIT_ABSENT, "cannot find %s; %s", name,
                       is_nvidia ? "install the CUDA toolkit, or give its folder with --cuda-path"
                       : is_lld  ? "install lld"
                                 : "install it, or put it on the PATH");
    add_words(job, command, path, NULL);
    return OFFKIT_OK;
}

void add_words(struct job *job, string_list *command, ...)
{
    va_list words;
    va_start(words, command);
    for (const char *word;
         (word = va_arg(words, const char *)) && PUSH(&job->arena, command, word);) {
    }
    va_end(words);
}

void add_arguments(struct job *job, offkit_link_tool tool, const char *before, string_list *command)
{
    const offkit_link_options *options = &job->link->options;
    for (size_t i = 0; i < options->argument_count; i++) {
        const offkit_link_argument *argument = &options->arguments[i];
        if (argument->tool == tool && !triple_contradicts(argument->triple, job->target.triple)) {
            add_words(job, command, before, NULL);
            add_words(job, command, argument->text, NULL);
        }
    }
}

/* So that it can be pasted into a shell. */
static void log_command(struct buffer *log, string_list command)
{
    FOR_EACH (word, command) {
        const char *quote = **word && !strpbrk(*word, " \t\n\"'\\$`!*?[](){}<>|&;#~") ? "" : "'";
        buffer_printf(log, "%s%s", word == command.items ? "" : " ", quote);
        for (const char *c = *word; *c; c++)
            buffer_append(log, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
        buffer_puts(log, quote);
    }
    buffer_puts(log, "\n");
}

offkit_status run_program(struct job *job, string_list command, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer printed = {0};
    string_list argv = command;
    NEED(PUSH(&job->arena, &argv, NULL) && !job->arena.failed);
    offkit_status status = child_run(argv.items, &printed, err);
    if (status || job->link->options.verbose)
        log_command(&job->log, command);
    buffer_append(&job->log, printed.data, printed.size);
    return status;
}
