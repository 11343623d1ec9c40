// Kernels with no OpenMP environment, for libomptarget on either vendor's GPU. They take its own
// pointer, which is first up to LLVM 22 and last from 23.
#if OFFKIT_LLVM >= 23
#define PARAMETERS(...) __VA_ARGS__, void *
#else
#define PARAMETERS(...) void *, __VA_ARGS__
#endif

__attribute__((device)) int counter = 40;

extern "C" __attribute__((global)) void count(PARAMETERS(int step, int *result))
{
    *result = counter += step;
}

// Its second int is not where libomptarget puts it.
extern "C" __attribute__((global)) void packed(PARAMETERS(int a, int b))
{
    counter = a + b;
}

#ifdef NARROW
extern "C" __attribute__((global)) void ends_narrow(PARAMETERS(int *result, int value))
{
    *result = value;
}

struct pair {
    long first, second;
};
extern "C" __attribute__((global)) void wide(PARAMETERS(pair both))
{
    counter = both.second;
}
#endif
