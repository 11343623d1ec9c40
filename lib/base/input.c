#include "base/input.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Below this, reading is quicker than mapping and spares the process's limited mappings. */
#define SMALLEST_MAPPED (32 * KIB)
#define LARGEST_PIPED (8 * GIB)

void close_descriptor(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void unmap(void *object)
{
    const struct input *input = object;
    munmap((void *)input->bytes.data, input->bytes.size);
}

static offkit_status map_whole(struct arena *arena, int descriptor, struct input *input,
                               offkit_error *err)
{
    size_t size = (size_t)input->status.st_size;
    if ((off_t)size != input->status.st_size)
        return failure(err, OFFKIT_LIMIT, "too large for this machine's address space");
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return fail_system(err, "cannot map");
    input->bytes = span_of(data, size);
    input->mapped = true;
    NEED(arena_defer(arena, unmap, input));
    return OFFKIT_OK;
}

static offkit_status read_whole(struct arena *arena, int descriptor, struct input *input,
                                offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    NEED(buffer_reserve(&bytes, input->on_disk ? (size_t)input->status.st_size + 1 : 64 * KIB));
    for (ssize_t count = 1; count;) {
        uint8_t *end = buffer_reserve(&bytes, 1);
        NEED(end);
        count = read(descriptor, end, bytes.capacity - bytes.size);
        if (count < 0 && errno != EINTR)
            return fail_system(err, "cannot read");
        bytes.size += (size_t)MAX_OF(count, 0);
        if (bytes.size > LARGEST_PIPED)
            return failure(err, OFFKIT_LIMIT, "more than 8 GiB from a pipe; pass a file instead");
    }
    NEED(arena_adopt(arena, &bytes, &input->bytes));
    return OFFKIT_OK;
}

static offkit_status load(struct arena *arena, int descriptor, bool may_stream, struct input *input,
                          offkit_error *err)
{
    if (descriptor < 0 || fstat(descriptor, &input->status))
        return fail_system(err, "cannot open");
    mode_t mode = input->status.st_mode;
    if (S_ISDIR(mode))
        return invalid(err, "is a folder, not a file");
    if (!S_ISREG(mode) && !(may_stream && (S_ISFIFO(mode) || S_ISSOCK(mode))))
        return invalid(err, "is not a regular file%s", may_stream ? " or a pipe" : "");
    input->on_disk = S_ISREG(mode);
    bool large = input->on_disk && (uint64_t)input->status.st_size >= SMALLEST_MAPPED;
    return large && lseek(descriptor, 0, SEEK_CUR) == 0 ? map_whole(arena, descriptor, input, err)
                                                        : read_whole(arena, descriptor, input, err);
}

/* Opening a named pipe waits for a writer, and a signal may come first. */
static int open_patiently(const char *path, int flags)
{
    int descriptor;
    do
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

static offkit_status open_path(struct arena *arena, const char *path, bool may_stream,
                               const struct input **result, offkit_error *err)
{
    bool is_stdin = may_stream && strcmp(path, "-") == 0;
    struct input *input = NEW(arena, struct input, 1);
    NEED(input && (input->name = arena_string(arena, span_of_string(path))));
    CLEANUP(close_descriptor) int descriptor =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                 : open_patiently(path, may_stream ? 0 : O_NONBLOCK);
    TRY_AT(load(arena, descriptor, may_stream, input, err), "%s", path);
    input->on_disk &= !is_stdin;
    *result = input;
    return OFFKIT_OK;
}

offkit_status input_open(struct arena *arena, const char *path, const struct input **input,
                         offkit_error *err)
{
    return open_path(arena, path, true, input, err);
}

offkit_status input_open_beside(struct arena *arena, const struct input *referrer, const char *path,
                                const struct input **input, offkit_error *err)
{
    int folder = path[0] == '/' ? 0 : (int)(path_base(referrer->name) - referrer->name);
    const char *joined =
        arena_printf(arena, "%.*s%s", referrer->on_disk ? folder : 0, referrer->name, path);
    NEED(joined);
    return open_path(arena, joined, false, input, err);
}

const struct input *input_of_memory(struct arena *arena, const char *name, span bytes)
{
    struct input *input = NEW(arena, struct input, 1);
    if (!input || !(input->name = arena_string(arena, span_of_string(name))))
        return NULL;
    input->bytes = bytes;
    return input;
}

static bool is_same_file(const struct input *input, const struct stat *now)
{
    return now->st_dev == input->status.st_dev && now->st_ino == input->status.st_ino;
}

int input_reopen(const struct input *input)
{
    if (!input->on_disk || !input->mapped)
        return -1;
    struct stat now;
    int descriptor = open(input->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0 && (fstat(descriptor, &now) || !is_same_file(input, &now)))
        close_descriptor(&descriptor);
    return descriptor;
}

offkit_status input_map_again(const struct input *input, span part, void *address, size_t *mapped,
                              offkit_error *err)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t offset = span_offset(input->bytes, part);
    CLEANUP(close_descriptor) int descriptor =
        (offset | (uintptr_t)address) % page ? -1 : input_reopen(input);
    *mapped = descriptor < 0 ? 0 : part.size - part.size % page;
    if (*mapped && mmap(address, *mapped, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor,
                        (off_t)offset) == MAP_FAILED)
        return fail_system(err, "%s: cannot map", input->name);
    return OFFKIT_OK;
}

offkit_status input_check_unchanged(const struct input *input, offkit_error *err)
{
    struct stat now;
    if (!input->mapped || (input->on_disk ? stat(input->name, &now) : fstat(STDIN_FILENO, &now)) ||
        !is_same_file(input, &now))
        return OFFKIT_OK;
    const struct stat *then = &input->status;
    if (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
        return failure(err, OFFKIT_SYSTEM, "%s: changed while it was being read", input->name);
    return OFFKIT_OK;
}

void input_release(const struct input *input, span part)
{
    if (!input || !input->mapped ||
        !span_holds(input->bytes, span_offset(input->bytes, part), part.size))
        return;
    size_t into_page = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(part.data - into_page), part.size + into_page, MADV_DONTNEED);
}
