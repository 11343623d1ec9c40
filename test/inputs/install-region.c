#include <stdio.h>

int main(void)
{
    int answer = 6;
#pragma omp target map(tofrom : answer)
    answer *= 7;
    printf("%d\n", answer);
}
