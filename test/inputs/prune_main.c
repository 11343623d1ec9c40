/* Loads the libraries that it is given, and checks that the loader's view of every file is whole:
 * each byte of each segment can be read, and the program headers are where they are said to be. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

static __thread int per_thread = 40;
static int zeroed[5000];

static int read_segments(struct dl_phdr_info *file, size_t size, void *sum)
{
    for (const ElfW(Phdr) *row = file->dlpi_phdr; row < file->dlpi_phdr + file->dlpi_phnum; row++) {
        const volatile char *start = (const char *)(file->dlpi_addr + row->p_vaddr);
        if (row->p_type == PT_NULL)
            return 1;
        for (size_t at = 0; row->p_type == PT_LOAD && at < row->p_memsz; at += 512)
            *(unsigned *)sum += (unsigned)start[at];
    }
    return size == 0;
}

int main(int count, char **arguments)
{
    void *frames[8];
    unsigned sum = 0;
    for (int i = 1; i < count; i++)
        if (!dlopen(arguments[i], RTLD_NOW))
            return puts(dlerror()), 1;
    /* Unwinding needs .eh_frame, which follows the device code. */
    if (dl_iterate_phdr(read_segments, &sum) || backtrace(frames, 8) < 2)
        return 1;
    printf("%d\n", per_thread + 2 + zeroed[4999]);
    return 0;
}
