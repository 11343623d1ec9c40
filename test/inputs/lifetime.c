/* Launches KERNEL whenever a program can, and prints when each launch worked. With -DLIBRARY it is
 * the one function of a shared library. On CUDA and HIP the mock prints the launch itself. */
#include <stdio.h>
#include <stdlib.h>

extern const char KERNEL[];

#ifdef LAUNCH
struct dim3 {
    unsigned x, y, z;
};
int LAUNCH(const void *, struct dim3, struct dim3, void **, size_t, void *);

static int launch(void)
{
    return LAUNCH(KERNEL, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, NULL, 0, NULL);
}
#else
#include <offkit/launch.h>

static int launch(void)
{
    int result = 0;
    return offkit_launch(KERNEL, 1, 1, OFFKIT_OUT(&result, sizeof result)) || result <= 40;
}
#endif

static void launch_from(const char *when)
{
    printf("%s %s\n", when, launch() ? "failed" : "ran");
}

#ifdef LIBRARY
void LIBRARY(void)
{
    launch_from("library");
}
#else
#ifndef LAUNCH
__attribute__((constructor(101))) static void earliest(void)
{
    launch_from("earliest");
}

__attribute__((destructor)) static void late(void)
{
    launch_from("destructor");
}

__attribute__((destructor(101))) static void latest(void)
{
    launch_from("latest");
}
#endif

static void at_exit(void)
{
    launch_from("atexit");
}

__attribute__((constructor)) static void early(void)
{
    launch_from("constructor");
    atexit(at_exit);
}

__attribute__((weak)) void second(void);

int main(void)
{
    launch_from("main");
    if (second)
        second();
    return 0;
}
#endif
