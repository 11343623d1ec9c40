/* A kernel and a variable for libomptarget's CPU device. */
#include <offkit/launch.h>

int launches;

OFFKIT_KERNEL(saxpy, (int, n), (float, a), (const float *, x), (float *, y))
{
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
    launches++;
}
