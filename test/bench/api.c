/* api CALL FILE: prints the median seconds of one API call, opening included, from memory to
 * memory. The large results are what a file would get, and are written to `result`. */
#include <offkit/offkit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RUNS = 201, LARGE = 16 << 20 };

static offkit_status list_symbols(void *context, size_t position, const offkit_image *image,
                                  offkit_bytes bytes, offkit_error *err)
{
    (void)context, (void)position, (void)image;
    offkit_symbols *symbols = NULL;
    offkit_status status = offkit_symbols_read(bytes, &symbols, err);
    offkit_symbols_free(symbols);
    return status;
}

static offkit_status call(const char *name, offkit_images images, offkit_error *err)
{
    offkit_output output = {images.items[0]->size > LARGE ? "result" : NULL};
    offkit_selector selector = {sizeof selector, .indices = (size_t[]){images.count - 1},
                                .index_count = 1};
    offkit_module *module = NULL;
    offkit_status status =
        !strcmp(name, "wrap")       ? offkit_wrap(images, NULL, &output, err)
        : !strcmp(name, "pack")     ? offkit_pack(images, NULL, &output, err)
        : !strcmp(name, "extract")  ? offkit_extract(images, &selector, &output, err)
        : !strcmp(name, "symbols")  ? offkit_visit(images, 0, list_symbols, NULL, err)
        : !strcmp(name, "register") ? offkit_register(images, NULL, &module, err)
                                    : OFFKIT_OK;
    offkit_unregister(module);
    offkit_free(output.data);
    return status;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    offkit_open_options options = {sizeof options, .as_image = true};
    double times[MOST_RUNS], end = now() + 1;
    size_t runs = 0;
    for (; argc == 3 && runs < MOST_RUNS && (runs < 5 || now() < end); runs++) {
        offkit_file *file;
        offkit_error err;
        unlink("result");
        double start = now();
        if (offkit_open(argv[2], &options, &file, &err) ||
            call(argv[1], offkit_file_images(file), &err))
            return fprintf(stderr, "%s\n", err.message);
        offkit_close(file);
        times[runs] = now() - start;
    }
    qsort(times, runs, sizeof *times, compare);
    return !runs || printf("%.9f\n", times[runs / 2]) < 0;
}
