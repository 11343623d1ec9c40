/* reopen LIBRARY TIMES: opens it, calls its `second`, and closes it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = argc == 3 ? atoi(argv[2]) : 0; i > 0; i--) {
        void *library = dlopen(argv[1], RTLD_NOW);
        if (!library) {
            puts(dlerror());
            return 1;
        }
        ((void (*)(void))dlsym(library, "second"))();
        if (dlclose(library) || dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD))
            return 1;
    }
    return 0;
}
