/* An OpenMP program with a variable, a link variable and an indirect function. The host's and the
 * device's `base` differ, so the result tells where each part ran. */
#include <omp.h>
#include <stdio.h>

int base = 100, linked[4] = {1, 2, 3, 4};
#pragma omp declare target(base)
#pragma omp declare target link(linked)

int add_base(int x)
{
    return x + base;
}
#pragma omp declare target to(add_base) indirect

int main(void)
{
    int sum = 0, on_host = 1;
    base = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : linked)
    for (int i = 0; i < 4; i++)
        sum += add_base(linked[i]);
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    printf("%d %d\n", sum, on_host);
    return 0;
}
