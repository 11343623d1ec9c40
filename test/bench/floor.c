/* floor FILE LIST [FOLDER]: the least that unpacking can take. On every core, it decompresses the
 * zstd frames that LIST gives as lines of "offset stored-size size", and writes each to a file in
 * FOLDER. It parses and checks nothing, and its files have their names from the start. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { MOST_FRAMES = 1 << 16, MOST_THREADS = 256 };

static struct frame {
    size_t offset, stored_size, size;
} frames[MOST_FRAMES];
static size_t count, largest;
static atomic_size_t next;
static const char *input, *folder;

static void must(int holds, const char *what)
{
    if (!holds)
        exit(fprintf(stderr, "floor: cannot %s\n", what) != 0);
}

static void write_file(size_t index, const void *bytes, size_t size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%zu", folder, index);
    int file = creat(path, 0666);
    must(file >= 0 && !posix_fallocate(file, 0, (off_t)size) &&
             write(file, bytes, size) == (ssize_t)size && !close(file),
         "write");
}

static void *work(void *unused)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    void *bytes = malloc(largest);
    must(context && bytes, "allocate");
    for (size_t i; (i = next++) < count;) {
        size_t size = ZSTD_decompressDCtx(context, bytes, largest, input + frames[i].offset,
                                          frames[i].stored_size);
        must(size == frames[i].size, "decompress");
        if (folder)
            write_file(i, bytes, size);
    }
    return unused;
}

int main(int argc, char **argv)
{
    struct stat status;
    int file = argc > 2 ? open(argv[1], O_RDONLY) : -1;
    FILE *list = argc > 2 ? fopen(argv[2], "r") : NULL;
    must(file >= 0 && list && !fstat(file, &status), "read the arguments");
    input = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    must(input != MAP_FAILED && (!(folder = argv[3]) || !mkdir(folder, 0777)), "begin");
    for (struct frame *frame = frames;
         count < MOST_FRAMES &&
         fscanf(list, "%zu %zu %zu", &frame->offset, &frame->stored_size, &frame->size) == 3;
         frame++, count++)
        largest = frame->size > largest ? frame->size : largest;

    pthread_t threads[MOST_THREADS];
    long cores = sysconf(_SC_NPROCESSORS_ONLN), started = 0;
    for (; started < cores && started < MOST_THREADS; started++)
        must(!pthread_create(&threads[started], NULL, work, NULL), "start a thread");
    while (started)
        pthread_join(threads[--started], NULL);
    return 0;
}
