/* An OpenMP program with a region and a variable. */
#pragma omp declare target
int table[4] = {1, 2, 3, 4};
#pragma omp end declare target

int main(void)
{
    int sum = 0;
#pragma omp target map(tofrom : sum)
    sum = table[0] + table[3];
    return sum != 5;
}
