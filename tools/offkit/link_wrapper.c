/* The stand-in for clang-linker-wrapper. A driver runs it with options of its own among the host
 * linker's. It links the device code, then runs the host's link with one more object. */
#include "link.h"

#include "support/text.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void append_wrapper_folder(struct buffer *out)
{
    /* In the build tree, and once installed. */
    static const char *const places[] = {"wrapper", WRAPPER_FROM_BINDIR};
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && self && !found; i++) {
        CLEANUP(buffer_free) struct buffer path = {0};
        buffer_printf(&path, "%.*s%s", (int)(path_base(self) - self), self, places[i]);
        size_t size = path.size;
        buffer_puts(&path, "/" WRAPPER_NAME);
        if (access(buffer_string(&path), X_OK) == 0)
            found = realpath(keep_text(buffer_string(&path), size), NULL);
    }
    free(self);
    if (!found)
        die("cannot find " WRAPPER_NAME " in " WRAPPER_FROM_BINDIR ", from this program's folder");
    buffer_printf(out, "%s\n", found);
    free(found);
}

/* The linker inherits a file that is only in memory, so there is nothing to clean up. */
static const char *pass_in_memory(const char *prefix, offkit_bytes bytes)
{
    char path[64];
    int file = memfd_create("offkit", 0);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = file < 0 ? -1 : write(file, bytes.data + done, bytes.size - done);
        if (count <= 0)
            die("cannot make a file in memory for the linker: %s", strerror(errno));
        done += (size_t)count;
    }
    snprintf(path, sizeof path, "%s/proc/self/fd/%d", prefix, file);
    return keep_text(path, sizeof path);
}

static const char *link_device_code(void)
{
    const char *kept = request.options.save_temps;
    offkit_output object = {kept ? join(kept, ".wrapper.o") : NULL};
    offkit_error err;
    offkit_status status = offkit_link(finish_request(), &request.options, &object, &err);
    if (status == OFFKIT_NO_MATCH)
        return NULL;
    check(status, &err);
    const char *name =
        kept ? object.path : pass_in_memory("", (offkit_bytes){object.data, object.size});
    offkit_free(object.data);
    return name;
}

/* How clang's new driver makes the fatbin of a HIP source without -fgpu-rdc. */
static void write_fatbin(const struct wrapping *wrapping)
{
    offkit_pack_options options = {sizeof options, .compression = request.options.compression};
    offkit_file *linked;
    offkit_error err;
    request.options.host = NULL;
    check(offkit_link_images(finish_request(), &request.options, &linked, &err), &err);
    offkit_images images = offkit_file_images(linked);
    options.format = images.items[0]->runtime == OFFKIT_RUNTIME_HIP ? OFFKIT_FORMAT_BUNDLE
                                                                    : OFFKIT_FORMAT_FATBIN;
    offkit_status status = offkit_pack(images, &options, &(offkit_output){wrapping->output}, &err);
    offkit_close(linked);
    check(status, &err);
}

/* Words that came from response files may be more than the kernel takes. */
static void shorten(struct words *command)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 1; i < command->count; i++) {
        buffer_puts(&text, "\"");
        for (const char *c = command->items[i]; *c; c++) {
            buffer_fill(&text, '\\', *c == '"' || *c == '\\');
            buffer_append(&text, c, 1);
        }
        buffer_puts(&text, "\"\n");
    }
    if (text.failed)
        die("out of memory");
    if (text.size > 96 * KIB) {
        command->items[1] = pass_in_memory("@", (offkit_bytes){text.data, text.size});
        command->count = 2;
    }
}

static int run_host_linker(const struct wrapping *wrapping, const char *object)
{
    static struct words command;
    pid_t linker;
    int status;
    words_push(&command, wrapping->linker);
    for (size_t i = 0; i <= wrapping->host_words.count; i++) {
        if (object && i == wrapping->object_position)
            words_push(&command, object);
        if (i < wrapping->host_words.count)
            words_push(&command, wrapping->host_words.items[i]);
    }
    for (size_t i = 0; i < command.count && request.options.verbose; i++)
        fprintf(stderr, "%s%c", command.items[i], i + 1 < command.count ? ' ' : '\n');
    shorten(&command);
    words_push(&command, NULL);
    char *const *argv = (char *const *)command.items;
    if (!object || !request.options.relocatable)
        execvp(argv[0], argv);
    else if (!(errno = posix_spawnp(&linker, argv[0], NULL, NULL, argv, environ)) &&
             waitpid(linker, &status, 0) == linker)
        return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_ERROR;
    die("cannot run %s: %s", argv[0], strerror(errno));
}

int run_wrapper(struct words words)
{
    static struct wrapping wrapping;
    offkit_error err;
    read_wrapper_words(words, &wrapping);
    if (wrapping.fatbin_only) {
        write_fatbin(&wrapping);
        return EXIT_YES;
    }
    if (!wrapping.linker)
        die(WRAPPER_NAME " is run by clang or flang, which give it --linker-path");
    int status = run_host_linker(&wrapping, link_device_code());
    if (status)
        return status;
    offkit_status sealed =
        offkit_link_seal(wrapping.output, &(offkit_output){wrapping.output}, &err);
    if (sealed)
        unlink(wrapping.output);
    check(sealed, &err);
    return EXIT_YES;
}
