/* Launches the kernel of bare.cu, wrapped as k.o, and reads its variable. */
#include "k.h"

#include <offkit/launch.h>
#include <stdio.h>

int main(void)
{
    int step = 2, result = 0, counter = 0;
    offkit_launch(k_count, 1, 1, OFFKIT_VALUE(step), OFFKIT_OUT(&result, sizeof result));
    offkit_copy_from(&counter, k_counter, sizeof counter);
    printf("%d %d\n", result, counter);
    return 0;
}
