/* Launches the kernels of kernels.cu or kernels.hip, wrapped as k.o, and reads each kind of
 * variable. API is `cuda` or `hip`; the runtimes agree on all that is used here. */
#include "k.h"

#include <stdio.h>
#include <stdlib.h>

#define JOIN(a, b) a##b
#define NAME(prefix, name) JOIN(prefix, name)
#define CALL(name, ...) check(NAME(API, name)(__VA_ARGS__), #name)

struct dim3 {
    unsigned x, y, z;
};
enum { TO_DEVICE = 1, TO_HOST = 2 };

int NAME(API, Malloc)(void **, size_t);
int NAME(API, Memcpy)(void *, const void *, size_t, int);
int NAME(API, MemcpyToSymbol)(const void *, const void *, size_t, size_t, int);
int NAME(API, MemcpyFromSymbol)(void *, const void *, size_t, size_t, int);
int NAME(API, LaunchKernel)(const void *, struct dim3, struct dim3, void **, size_t, void *);

static void check(int code, const char *call)
{
    if (code) {
        printf("%s gives %d\n", call, code);
        exit(1);
    }
}

/* Runs a kernel whose one parameter is a buffer. */
static void run(const void *kernel, unsigned threads, void *data, size_t size)
{
    void *buffer;
    CALL(Malloc, &buffer, size);
    CALL(Memcpy, buffer, data, size, TO_DEVICE);
    CALL(LaunchKernel, kernel, (struct dim3){1, 1, 1}, (struct dim3){threads, 1, 1},
         (void *[]){&buffer}, 0, NULL);
    CALL(Memcpy, data, buffer, size, TO_HOST);
}

int main(void)
{
    float data[64] = {[63] = 21}, table[4] = {0, 20};
    int first = 0, second = 0, counter = 0;
    run(k_math_scale_float, 64, data, sizeof data);
    run(k_tally_int_ptr, 1, &first, sizeof first);
    CALL(MemcpyToSymbol, k_table, table, sizeof table, 0, TO_DEVICE);
    *(int *)k_shared_total = 100;
    run(k_tally_int_ptr, 1, &second, sizeof second);
    CALL(MemcpyFromSymbol, &counter, k_counter, sizeof counter, 0, TO_HOST);
    printf("%g %d %d %d\n", data[0], first, second, counter);
    return 0;
}
