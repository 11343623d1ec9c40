/* With OpenMP, a program with one region. Without, pages of data that can be built for any GPU. */
#ifdef _OPENMP
int main(void)
{
    int answer = 0;
#pragma omp target map(from : answer)
    answer = 42;
    return answer != 42;
}
#else
__attribute__((visibility("protected"))) int pages[6000] = {1};
#endif
