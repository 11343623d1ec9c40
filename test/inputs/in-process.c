/* in-process SCENE IMAGE LIBRARY: registers the image from memory with that runtime library. */
#include <assert.h>
#include <offkit/module.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, ROUNDS = 10 };

static offkit_images images;
static offkit_module_options options = {.size = sizeof options};

#define MUST(call)                                                                                 \
    do {                                                                                           \
        offkit_error err;                                                                          \
        if (call) {                                                                                \
            puts(err.message);                                                                     \
            exit(3);                                                                               \
        }                                                                                          \
    } while (0)

/* Each module has its own variables, however often others come and go beside it. */
static void *count_up(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        offkit_module *module;
        void *kernel;
        int result = 0;
        offkit_argument argument = OFFKIT_OUT(&result, sizeof result);
        MUST(offkit_register(images, &options, &module, &err));
        MUST(offkit_module_lookup(module, "count", &kernel, &err));
        for (int expected = 41; expected <= 42; expected++) {
            MUST(offkit_module_launch(module, kernel, NULL, &argument, 1, &err));
            assert(result == expected);
        }
        offkit_unregister(module);
    }
    return unused;
}

static void count_in_threads(void)
{
    pthread_t threads[THREADS];
    count_up(NULL);
    for (int i = 0; i < THREADS; i++)
        assert(pthread_create(&threads[i], NULL, count_up, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("counted");
}

/* The kernel of bare.cu, with no sizes given. */
static void count_on_gpu(void)
{
    offkit_module *module;
    void *kernel;
    int step = 2, result = 0;
    offkit_argument arguments[] = {OFFKIT_VALUE(step), OFFKIT_OUT(&result, sizeof result)};
    options.runtime = OFFKIT_RUNTIME_OPENMP;
    MUST(offkit_register(images, &options, &module, &err));
    assert(offkit_module_lookup(module, "packed", &kernel, NULL) == OFFKIT_INVALID);
    MUST(offkit_module_lookup(module, "count", &kernel, &err));
    MUST(offkit_module_launch(module, kernel, NULL, arguments, 2, &err));
    printf("%d\n", result);
    offkit_unregister(module);
}

static void use_gpu_module(int launches)
{
    offkit_module *module;
    void *handle;
    int sum = 0;
    offkit_argument argument = OFFKIT_INOUT(&sum, sizeof sum);
    offkit_launch_options shape = {
        .size = sizeof shape, .grid = {2, 3}, .block = {64}, .shared_bytes = 16};
    MUST(offkit_register(images, &options, &module, &err));
    assert(offkit_module_lookup(module, "tally", &handle, NULL) == OFFKIT_INVALID);
    assert(offkit_module_lookup(module, "nothing", &handle, NULL) == OFFKIT_NO_MATCH);
    MUST(offkit_module_lookup(module, "tally(int*)", &handle, &err));
    if (launches) {
        MUST(offkit_module_launch(module, handle, &shape, &argument, 1, &err));
        MUST(offkit_module_lookup(module, "shared_total", &handle, &err));
        printf("managed %d\n", *(int *)handle);
    }
    offkit_unregister(module);
}

int main(int argc, char **argv)
{
    offkit_file *file;
    assert(argc == 4);
    options.library = argv[3];
    MUST(offkit_open(argv[2], NULL, &file, &err));
    images = offkit_file_images(file);
    if (strcmp(argv[1], "count") == 0)
        count_in_threads();
    else if (strcmp(argv[1], "bare") == 0)
        count_on_gpu();
    else
        use_gpu_module(strcmp(argv[1], "launch") == 0);
    offkit_close(file);
    return 0;
}
