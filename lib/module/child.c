/* Children write into files in memory rather than pipes, so nobody has to be reading meanwhile, and
 * a descriptor that another thread's child inherits keeps nobody waiting. */
#include "module/child.h"

#include "base/input.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ends a task's reply, and so shows that the task came to its end. */
struct verdict {
    offkit_error error;
    uint64_t result_size;
};

/* Above the standard three, even if the caller has closed those. */
static int memory_file(void)
{
    CLEANUP(close_descriptor) int file = memfd_create("offkit", MFD_CLOEXEC);
    return file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static bool write_all(int file, span bytes)
{
    for (ssize_t count; bytes.size; bytes = span_from(bytes, (size_t)count))
        if ((count = write(file, bytes.data, bytes.size)) <= 0)
            return false;
    return true;
}

static void append_file(struct buffer *out, int file)
{
    size_t size = (size_t)MAX_OF(lseek(file, 0, SEEK_END), 0);
    uint8_t *end = buffer_reserve(out, size + 1);
    for (ssize_t done = 0, count; end && (size_t)done < size; done += count) {
        if ((count = pread(file, end + done, size - (size_t)done, done)) <= 0)
            return;
        out->size += (size_t)count;
    }
}

/* The wait status, or -1 if the caller reaps its children itself. */
static int wait_for(pid_t child)
{
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

static offkit_status describe_death(offkit_status status, const char *who, int ending, span printed,
                                    offkit_error *err)
{
    char words[600];
    size_t size = 0;
    for (size_t i = 0; i < printed.size && size + 1 < sizeof words; i++) {
        char c = (char)load_u8(printed, i);
        if (c && !strchr(" \t\r\n", c))
            words[size++] = c;
        else if (size && words[size - 1] != ' ')
            words[size++] = ' ';
    }
    words[size - (size && words[size - 1] == ' ')] = 0;
    const char *how = ending != -1 && WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : NULL;
    return failure(err, status, "%s failed%s%s%s%s%s", who, how ? " (" : "", how ? how : "",
                   how ? ")" : "", size ? ": " : "", words);
}

static void leave_at_once(void)
{
    _exit(EXIT_FAILURE);
}

/* None of the caller's handlers for signals or exit may run here, and no core file is left. */
static void detach_from_caller(int log)
{
    for (int number = 1; number < NSIG; number++)
        if (signal(number, SIG_DFL) == SIG_IGN)
            signal(number, SIG_IGN);
    atexit(leave_at_once);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
}

_Noreturn static void serve(child_task *task, const void *context, int reply)
{
    struct buffer result = {0};
    struct verdict verdict = {0};
    verdict.error.status = task(context, &result, &verdict.error);
    if (result.failed)
        error_set(&verdict.error, OFFKIT_NO_MEMORY, "out of memory");
    verdict.result_size = result.size;
    _exit(!write_all(reply, span_of(result.data, result.size)) ||
          !write_all(reply, span_of(&verdict, sizeof verdict)));
}

offkit_status child_call(struct arena *arena, const char *who, child_task *task,
                         const void *context, span *result, struct buffer *printed,
                         offkit_error *err)
{
    CLEANUP(close_descriptor) int reply = memory_file();
    CLEANUP(close_descriptor) int log = memory_file();
    pid_t child = reply < 0 || log < 0 ? -1 : fork();
    if (child < 0)
        return fail_system(err, "cannot start a process for %s", who);
    if (child == 0) {
        detach_from_caller(log);
        serve(task, context, reply);
    }
    int ending = wait_for(child);

    CLEANUP(buffer_free) struct buffer bytes = {0};
    CLEANUP(buffer_free) struct buffer words = {0};
    struct verdict verdict = {.result_size = UINT64_MAX};
    append_file(&bytes, reply);
    append_file(&words, log);
    NEED(!bytes.failed && !words.failed);
    if (printed)
        buffer_append(printed, words.data, words.size);
    if (bytes.size >= sizeof verdict) {
        bytes.size -= sizeof verdict;
        memcpy(&verdict, bytes.data + bytes.size, sizeof verdict);
    }
    if (verdict.result_size != bytes.size)
        return describe_death(OFFKIT_MALFORMED, who, ending, span_of(words.data, words.size), err);
    if (verdict.error.status && err)
        *err = verdict.error;
    TRY(verdict.error.status);
    NEED(arena_adopt(arena, &bytes, result));
    return OFFKIT_OK;
}

offkit_status child_run(const char *const *argv, struct buffer *printed, offkit_error *err)
{
    CLEANUP(close_descriptor) int log = memory_file();
    CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    if (log < 0 ||
        (errno = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", 0, 0)) ||
        (errno = posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO)) ||
        (errno = posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO)) ||
        (errno = posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, environ)))
        return fail_system(err, "cannot run %s", argv[0]);
    int ending = wait_for(child);
    if (ending == -1)
        return fail_system(err, "cannot learn how %s ended; is SIGCHLD ignored?", argv[0]);
    size_t start = printed->size;
    append_file(printed, log);
    NEED(!printed->failed);
    if (ending == 0)
        return OFFKIT_OK;
    return describe_death(OFFKIT_INVALID, path_base(argv[0]), ending,
                          span_from(span_of(printed->data, printed->size), start), err);
}
