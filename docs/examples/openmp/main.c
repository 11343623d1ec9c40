#include "k.h"

#include <offkit/launch.h>
#include <stdio.h>

int main(void)
{
    float a = 2, x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
    int n = 4, launches = 0;
    if (offkit_launch(k_saxpy, 1, 1, OFFKIT_VALUE(n), OFFKIT_VALUE(a), OFFKIT_IN(x, sizeof x),
                      OFFKIT_INOUT(y, sizeof y)) ||
        offkit_copy_from(&launches, k_launches, sizeof launches)) {
        fputs("there is no device\n", stderr);
        return 1;
    }
    printf("y = %g %g %g %g after %d launch\n", y[0], y[1], y[2], y[3], launches);
    return 0;
}
