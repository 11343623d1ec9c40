/* The objects of an OpenMP program and its library; a macro chooses which. */
int printf(const char *, ...);
int sum_on_device(int count);

#ifdef SHARES_MEMORY
#pragma omp requires unified_shared_memory
#endif

#pragma omp declare target
extern int factor, on_device;
int scale(int x), offset(int x), missing(int x);

#if defined SCALE
int factor = 3;
int scale(int x)
{
    return offset(x * factor);
}
#elif defined OFFSET
int on_device = 1; /* the host clears its own copy */
int offset(int x)
{
    return x + 1000 * on_device;
}
#endif
#pragma omp end declare target

#if defined SUM
int sum_on_device(int count)
{
    int sum = 0;
    on_device = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += offset(i);
    return sum;
}
#elif defined UNUSED
int never_called(int x)
{
#pragma omp target map(tofrom : x)
    x = missing(x);
    return x;
}
#elif defined MAIN
/* Prints 1035. */
int main(void)
{
    int x = 5;
    on_device = 0;
    factor = 7;
#pragma omp target update to(factor)
#pragma omp target map(tofrom : x)
    x = scale(x);
    printf("%d\n", x);
}
#elif defined RELAY
int relay(int count)
{
    return sum_on_device(count);
}
#elif defined HOST_MAIN
/* Prints 4006, and has no device code of its own. */
int relay(int count);
int main(void)
{
    printf("%d\n", relay(4));
}
#endif
