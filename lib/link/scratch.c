/* A library cannot catch its caller's signals, and nothing catches SIGKILL. So the folder is made
 * and removed by a janitor: a child that sleeps on a socket until its parent is done or gone. */
#include "link/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct janitor {
    pid_t process;
    int socket;
};

struct greeting {
    int error_number;
    char folder[PATH_MAX];
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

_Noreturn static void keep_folder(const char *parent, int socket)
{
    enum { MOST_SWEEPS = 100, OPEN_FOLDERS = 8 };
    struct greeting greeting = {0};
    /* Out of reach of what is sent to the whole job, and holding nobody's pipe open. */
    setsid();
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    snprintf(greeting.folder, sizeof greeting.folder, "%s/offkit-XXXXXX", parent);
    greeting.error_number = mkdtemp(greeting.folder) ? 0 : errno;
    send(STDIN_FILENO, &greeting, sizeof greeting, MSG_NOSIGNAL);
    (void)!read(STDIN_FILENO, &(char){0}, 1);
    /* An orphaned linker may still be adding files. */
    for (int i = 0; i < MOST_SWEEPS && !greeting.error_number && !access(greeting.folder, F_OK);
         i++)
        nftw(greeting.folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}

static void dismiss(void *object)
{
    const struct janitor *janitor = object;
    shutdown(janitor->socket, SHUT_RDWR);
    close(janitor->socket);
    while (janitor->process > 0 && waitpid(janitor->process, NULL, 0) < 0 && errno == EINTR) {
    }
}

/* The janitor is born with every signal blocked, and stays so. */
static pid_t start_janitor(const char *parent, int socket)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pid_t process = fork();
    if (process == 0)
        keep_folder(parent, socket);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    close(socket);
    return process;
}

offkit_status scratch_open(struct arena *arena, const char **folder, offkit_error *err)
{
    const char *chosen = secure_getenv("TMPDIR"), *parent = chosen && *chosen ? chosen : "/tmp";
    struct janitor *janitor = NEW(arena, struct janitor, 1);
    struct greeting greeting = {ECHILD};
    int ends[2];
    NEED(janitor);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return fail_system(err, "cannot make a temporary folder");
    *janitor = (struct janitor){start_janitor(parent, ends[1]), ends[0]};
    NEED(arena_defer(arena, dismiss, janitor));
    while (recv(janitor->socket, &greeting, sizeof greeting, 0) < 0 && errno == EINTR) {
    }
    errno = greeting.error_number;
    if (errno)
        return fail_system(err, "cannot make a temporary folder in %s", parent);
    NEED(*folder = arena_printf(arena, "%s/", greeting.folder));
    return OFFKIT_OK;
}
