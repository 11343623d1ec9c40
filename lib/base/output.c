#include "base/output.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* Pieces smaller than this are gathered into one write. */
#define GATHERED_SIZE (32 * KIB)
/* Smaller pieces are not worth reopening their file for. */
#define COPIED_SIZE (256 * KIB)
#define WRITE_SIZE (4 * MIB)
#define SPLICE_SIZE (512 * KIB)
enum { BLOCK_SIZE = 4096 };

void free_string(char **string)
{
    free(*string);
    *string = NULL;
}

char *temporary_name(const char *folder)
{
    uint64_t tag = 0;
    char *name;
    bool made = getrandom(&tag, sizeof tag, 0) > 0 &&
                asprintf(&name, "%s/.offkit-%016" PRIx64, folder, tag) >= 0;
    return made ? name : NULL;
}

char *parent_folder(const char *path)
{
    char *copy = strdup(path), *parent = copy ? strdup(dirname(copy)) : NULL;
    free(copy);
    return parent;
}

static offkit_status cannot_write(const struct output *out, offkit_error *err)
{
    return fail_system(err, "%s: cannot write", out->result->path);
}

offkit_status output_open_in(struct output *out, const char *folder, offkit_output *result,
                             offkit_error *err)
{
    *out = (struct output){.result = result};
    /* Naming an unnamed file takes /proc, and NFS has no unnamed files. */
    bool can_link = access("/proc/self/fd", X_OK) == 0;
    out->descriptor = can_link ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    if (out->descriptor < 0) {
        NEED(out->temporary = temporary_name(folder));
        out->descriptor = open(out->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    out->is_open = out->descriptor >= 0;
    return out->is_open ? OFFKIT_OK : cannot_write(out, err);
}

offkit_status output_open(struct output *out, offkit_output *result, offkit_error *err)
{
    const char *path = result->path;
    *out = (struct output){.result = result};
    if (!path)
        return OFFKIT_OK;

    struct stat existing;
    bool is_stdout = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    bool exists = !is_stdout && stat(path, &existing) == 0;
    if (is_stdout || (exists && !S_ISREG(existing.st_mode))) {
        out->descriptor = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        out->is_open = out->descriptor >= 0;
        return out->is_open ? OFFKIT_OK : cannot_write(out, err);
    }
    /* A symbolic link is written through, not replaced. */
    CLEANUP(free_string) char *destination = exists ? realpath(path, NULL) : strdup(path);
    if (!destination)
        return cannot_write(out, err);
    CLEANUP(free_string) char *folder = parent_folder(destination);
    NEED(folder);
    TRY(output_open_in(out, folder, result, err));
    out->destination = destination;
    destination = NULL;
    return OFFKIT_OK;
}

static offkit_status write_all(struct output *out, const struct input *source, span bytes,
                               offkit_error *err)
{
    bool large = bytes.size >= COPIED_SIZE;
    while (bytes.size) {
        ssize_t count = write(out->descriptor, bytes.data, MIN_OF(bytes.size, WRITE_SIZE));
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0 && errno == EFAULT && source)
            TRY(input_check_unchanged(source, err));
        if (count < 0)
            return cannot_write(out, err);
        if (large)
            input_release(source, span_first(bytes, (size_t)count));
        bytes = span_from(bytes, (size_t)count);
    }
    return OFFKIT_OK;
}

static offkit_status write_pending(struct output *out, offkit_error *err)
{
    span pending = span_of(out->pending.data, out->pending.size);
    out->pending.size = 0;
    return write_all(out, NULL, pending, err);
}

/* These three copy inside the kernel as far as that works, and return how far. */
static size_t copy_range(int from, off_t offset, int to, size_t size)
{
    size_t done = 0;
    for (ssize_t count; done < size; done += (size_t)count)
        if ((count = copy_file_range(from, &offset, to, NULL, size - done, 0)) <= 0)
            break;
    return done;
}

static size_t empty_pipe(int drain, int to, size_t size)
{
    size_t done = 0;
    for (ssize_t count; done < size; done += (size_t)count)
        if ((count = splice(drain, NULL, to, NULL, size - done, 0)) <= 0)
            break;
    return done;
}

static size_t splice_range(int from, off_t offset, int to, uint64_t position, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return 0;
    CLEANUP(close_descriptor) int drain = ends[0];
    CLEANUP(close_descriptor) int feed = ends[1];
    (void)fcntl(feed, F_SETPIPE_SZ, (int)(2 * SPLICE_SIZE));
    size_t done = 0;
    while (done < size) {
        size_t wanted = (size_t)MIN_OF(size - done, SPLICE_SIZE - (position + done) % SPLICE_SIZE);
        ssize_t held = splice(from, &offset, feed, NULL, wanted, 0);
        if (held <= 0)
            break;
        size_t written = empty_pipe(drain, to, (size_t)held);
        done += written;
        if (written < (size_t)held)
            break;
    }
    return done;
}

/* Returns the bytes that are left. A file system may share blocks that line up. Where they do not,
 * copy_file_range() writes pieces that straddle the output's pages, and takes twice as long. */
static span copy_from_file(struct output *out, const struct input *source, span bytes)
{
    CLEANUP(close_descriptor) int from = input_reopen(source);
    off_t offset = (off_t)span_offset(source->bytes, bytes);
    off_t position = lseek(out->descriptor, 0, SEEK_CUR);
    if (from < 0 || position < 0)
        return bytes;
    return span_from(
        bytes, (position - offset) % BLOCK_SIZE
                   ? splice_range(from, offset, out->descriptor, (uint64_t)position, bytes.size)
                   : copy_range(from, offset, out->descriptor, bytes.size));
}

static offkit_status take(void *context, const struct input *source, span bytes, offkit_error *err)
{
    struct output *out = context;
    if (!out->is_open || bytes.size < GATHERED_SIZE) {
        buffer_append(&out->pending, bytes.data, bytes.size);
        NEED(!out->pending.failed);
        return out->is_open && out->pending.size >= COPIED_SIZE ? write_pending(out, err)
                                                                : OFFKIT_OK;
    }
    TRY(write_pending(out, err));
    if (source && bytes.size >= COPIED_SIZE)
        bytes = copy_from_file(out, source, bytes);
    return write_all(out, source, bytes, err);
}

offkit_status output_write(struct output *out, const struct rope *rope, offkit_error *err)
{
    /* Only a hint: writing into allocated blocks is quicker, and the writes report any failure. */
    if (out->is_open && rope->size >= COPIED_SIZE)
        (void)fallocate(out->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)out->size, (off_t)rope->size);
    out->size += rope->size;
    return rope_read(rope, take, out, err);
}

offkit_status output_set_mode(struct output *out, mode_t mode, offkit_error *err)
{
    bool failed = out->destination && fchmod(out->descriptor, mode & 07777);
    return failed ? cannot_write(out, err) : OFFKIT_OK;
}

offkit_status output_flush(struct output *out, offkit_error *err)
{
    TRY(write_pending(out, err));
    buffer_free(&out->pending);
    return OFFKIT_OK;
}

static bool link_unnamed(const struct output *out, const char *path)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", out->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static offkit_status give_temporary_name(struct output *out, const char *path, offkit_error *err)
{
    CLEANUP(free_string) char *folder = parent_folder(path);
    NEED(folder && (out->temporary = temporary_name(folder)));
    return link_unnamed(out, out->temporary) ? OFFKIT_OK : cannot_write(out, err);
}

offkit_status output_prepare(struct output *out, offkit_error *err)
{
    /* The NUL after bytes in memory lets text, such as PTX, go straight to a C interface. */
    if (!out->is_open) {
        buffer_string(&out->pending);
        NEED(!out->pending.failed);
        return OFFKIT_OK;
    }
    TRY(output_flush(out, err));
    return out->destination && !out->temporary ? give_temporary_name(out, out->destination, err)
                                               : OFFKIT_OK;
}

offkit_status output_publish(struct output *out, const char *path, offkit_error *err)
{
    TRY(output_flush(out, err));
    /* Only rename() replaces a file in one step, and it needs a name to start from. */
    if (!out->temporary && !link_unnamed(out, path))
        TRY(errno == EEXIST ? give_temporary_name(out, path, err) : cannot_write(out, err));
    out->is_open = false;
    if (close(out->descriptor) || (out->temporary && rename(out->temporary, path)))
        return cannot_write(out, err);
    free_string(&out->temporary);
    return OFFKIT_OK;
}

offkit_status output_commit(struct output *out, offkit_error *err)
{
    TRY(out->destination ? output_publish(out, out->destination, err) : output_prepare(out, err));
    if (!out->result->path) {
        out->result->data = out->pending.data;
        out->pending = (struct buffer){0};
    }
    out->result->size = (size_t)out->size;
    return OFFKIT_OK;
}

void output_discard(struct output *out)
{
    if (out->is_open)
        close(out->descriptor);
    if (out->temporary)
        unlink(out->temporary);
    free(out->temporary);
    free(out->destination);
    buffer_free(&out->pending);
    *out = (struct output){0};
}

offkit_status output_rope(offkit_output *result, const struct rope *rope, offkit_error *err)
{
    CLEANUP(output_discard) struct output out = {0};
    TRY(output_open(&out, result, err));
    TRY(output_write(&out, rope, err));
    return output_commit(&out, err);
}
