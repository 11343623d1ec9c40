/* Messages, standard output, and the end of the process. */
#include "command.h"

#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static void report_list(const char *format, va_list args)
{
    char message[4096];
    CLEANUP(buffer_free) struct buffer line = {0};
    vsnprintf(message, sizeof message, format, args);
    append_printable(&line, message);
    const char *printable = buffer_string(&line);
    fprintf(stderr, "offkit: %s\n", line.failed ? "out of memory" : printable);
}

void report(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report_list(format, args);
    va_end(args);
}

void die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report_list(format, args);
    va_end(args);
    exit(EXIT_ERROR);
}

void check(offkit_status status, const offkit_error *err)
{
    if (status == OFFKIT_OK)
        return;
    report("%s", err->message);
    exit(status == OFFKIT_NO_MATCH ? EXIT_NO : EXIT_ERROR);
}

void *resize(void *items, size_t count, size_t size)
{
    void *resized = reallocarray(items, MAX_OF(count, 1), size);
    if (!resized)
        die("out of memory");
    return resized;
}

void flush(struct buffer *out)
{
    if (out->failed)
        die("out of memory");
    if (out->size && (fwrite(out->data, 1, out->size, stdout) != out->size || fflush(stdout)))
        die("cannot write to standard output: %s", strerror(errno));
    out->size = 0;
}

static struct ending {
    struct ending *earlier;
    void (*release)(const void *);
    const void *object;
} *endings;

static void run_endings(void)
{
    for (struct ending *ending; (ending = endings);) {
        endings = ending->earlier;
        ending->release(ending->object);
        free(ending);
    }
}

void at_end(void (*release)(const void *), const void *object)
{
    struct ending *ending = resize(NULL, 1, sizeof *ending);
    if (!endings)
        atexit(run_endings);
    *ending = (struct ending){endings, release, object};
    endings = ending;
}
