/* api CALL FILE: prints the median seconds of one API call, opening included, into memory. A large
 * result is written to the file `result`, as a program would have it. */
#include <offkit/offkit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RUNS = 201, LARGE = 16 << 20 };
#define GPU "sm_90"

static offkit_status list_symbols(void *context, size_t position, const offkit_image *image,
                                  offkit_bytes bytes, offkit_error *err)
{
    (void)context, (void)position, (void)image;
    offkit_symbols *symbols = NULL;
    offkit_status status = offkit_symbols_read(bytes, &symbols, err);
    offkit_symbols_free(symbols);
    return status;
}

static offkit_status write_images(const char *name, const offkit_file *file, offkit_error *err)
{
    offkit_images images = offkit_file_images(file);
    offkit_output output = {images.items[0]->size > LARGE ? "result" : NULL};
    offkit_selector last = {sizeof last, .indices = (size_t[]){images.count - 1}, .index_count = 1};
    offkit_prune_options pruning = {sizeof pruning, (const char *[]){GPU}, 1};
    offkit_status status = !strcmp(name, "wrap")   ? offkit_wrap(images, NULL, &output, err)
                           : !strcmp(name, "pack") ? offkit_pack(images, NULL, &output, err)
                           : !strcmp(name, "extract")
                               ? offkit_extract(images, &last, &output, err)
                               : offkit_prune(file, &pruning, &output, NULL, err);
    offkit_free(output.data);
    return status;
}

static offkit_status check(const offkit_file *file, offkit_error *err)
{
    offkit_device device = {0};
    offkit_check_options options = {sizeof options, {&device, 1}};
    offkit_report *report = NULL;
    offkit_status status = offkit_gpu_parse(GPU, &device.gpu, err);
    if (!status)
        status = offkit_check(file, &options, &report, err);
    offkit_report_free(report);
    return status;
}

static offkit_status use_file(const char *name, const offkit_file *file, offkit_error *err)
{
    offkit_images images = offkit_file_images(file);
    offkit_module *module = NULL;
    offkit_sizes *sizes = NULL;
    offkit_status status = !strcmp(name, "open") ? OFFKIT_OK
                           : !strcmp(name, "symbols")
                               ? offkit_visit(images, 0, list_symbols, NULL, err)
                           : !strcmp(name, "register") ? offkit_register(images, NULL, &module, err)
                           : !strcmp(name, "check")    ? check(file, err)
                           : !strcmp(name, "size")     ? offkit_size(&file, 1, NULL, &sizes, err)
                                                       : write_images(name, file, err);
    offkit_unregister(module);
    offkit_sizes_free(sizes);
    return status;
}

static offkit_status build(const char *name, const char *path, offkit_error *err)
{
    offkit_output output = {0};
    offkit_status status =
        !strcmp(name, "link")
            ? offkit_link((offkit_link_inputs){&(offkit_link_input){path}, 1}, NULL, &output, err)
            : offkit_compile((offkit_sources){&(offkit_source){path}, 1}, NULL, &output, err);
    offkit_free(output.data);
    return status;
}

static offkit_status call(const char *name, const char *path, offkit_error *err)
{
    if (!strcmp(name, "link") || !strcmp(name, "compile"))
        return build(name, path, err);
    offkit_open_options options = {sizeof options, .as_image = true};
    offkit_file *file;
    offkit_status status = offkit_open(path, &options, &file, err);
    if (!status)
        status = use_file(name, file, err);
    offkit_close(file);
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
    double times[MOST_RUNS], end = now() + 1;
    size_t runs = 0;
    for (; argc == 3 && runs < MOST_RUNS && (runs < 5 || now() < end); runs++) {
        offkit_error err;
        unlink("result");
        double start = now();
        if (call(argv[1], argv[2], &err))
            return fprintf(stderr, "%s\n", err.message);
        times[runs] = now() - start;
    }
    qsort(times, runs, sizeof *times, compare);
    return !runs || printf("%.9f\n", times[runs / 2]) < 0;
}
