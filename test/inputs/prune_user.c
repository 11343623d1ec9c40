/* Four fatbins with wrappers, and a use of one of them that no runtime makes. USE says which. */
#include <string.h>

void **__cudaRegisterFatBinary(const void *wrapper);
void record(const char *container);

#define FATBIN(name, section)                                                                      \
    __asm__(".pushsection " section ", \"a\"\n.balign 8\n" #name ": .incbin \"unit.fatbin\"\n"     \
            ".popsection");                                                                        \
    extern const char name[] __attribute__((visibility("hidden")))
#define REGISTERED(name)                                                                           \
    FATBIN(name, ".nv_fatbin");                                                                    \
    static struct {                                                                                \
        int magic, version;                                                                        \
        const char *container, *unused;                                                            \
    } name##_wrapper __attribute__((section(".nvFatBinSegment"))) = {0x466243b1, 1, name}

REGISTERED(first);
REGISTERED(second);
REGISTERED(third);
REGISTERED(fourth);

enum { NOTHING, IN_CODE, IN_POINTER, INSIDE, IN_DATA };
#ifdef WITH_DATA
FATBIN(embedded, ".rodata");
#else
#define embedded first
#endif
static const char *volatile pointer = USE == IN_POINTER ? third : USE == INSIDE ? third + 80 : 0;

/* Whoever knows where a container is may know its size too. */
static void read_all(const char *container)
{
    static volatile char sum;
    for (volatile int i = 0; i < SIZE; i++)
        sum += container[i];
    record(container);
}

__attribute__((constructor)) static void start(void)
{
    __cudaRegisterFatBinary(&first_wrapper);
    __cudaRegisterFatBinary(&second_wrapper);
    __cudaRegisterFatBinary(&third_wrapper);
    __cudaRegisterFatBinary(&fourth_wrapper);
    if (USE == IN_CODE || USE == IN_DATA)
        read_all(USE == IN_CODE ? third : embedded);
    if (USE == IN_POINTER)
        read_all(pointer);
    if (USE == INSIDE && memcmp(pointer, "\177ELF", 4) != 0)
        __builtin_trap();
}
