/* For the static binary, through the linker's --wrap. A static program that loads a library gets a
 * second C library with it, and crashes unless that is the very release that it was linked with. */
#include <stddef.h>

void *__wrap_dlopen(const char *path, int flags);
const char *__wrap_dlerror(void);

void *__wrap_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}

const char *__wrap_dlerror(void)
{
    return "this offkit is statically linked";
}
