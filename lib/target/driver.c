#include "target/driver.h"

#include "support/macros.h"

#include <stddef.h>

/* The release history in the notes of NVIDIA's PTX ISA manual. PTX 8.7 is 87, CUDA 12.8 is 128. */
static const struct release {
    unsigned short ptx, cuda, branch;
} releases[] = {
    {20, 30, 195},  {21, 31, 256},  {22, 32, 260},  {23, 40, 270},  {30, 41, 285},  {30, 42, 295},
    {31, 50, 302},  {32, 55, 319},  {40, 60, 331},  {41, 65, 340},  {42, 70, 346},  {43, 75, 352},
    {50, 80, 361},  {60, 90, 384},  {61, 91, 387},  {62, 92, 396},  {63, 100, 400}, {64, 101, 418},
    {65, 102, 440}, {70, 110, 445}, {71, 111, 455}, {72, 112, 460}, {73, 113, 465}, {74, 114, 470},
    {75, 115, 495}, {76, 116, 510}, {77, 117, 515}, {78, 118, 520}, {80, 120, 525}, {81, 121, 530},
    {82, 122, 535}, {83, 123, 545}, {84, 124, 550}, {85, 125, 555}, {85, 126, 560}, {86, 127, 565},
    {87, 128, 570}, {88, 129, 575}, {90, 130, 580}, {91, 131, 590}, {92, 132, 595}, {93, 133, 610},
    {94, 134, 615},
};

static unsigned cuda_of(const struct release *release)
{
    return CUDA_RELEASE(release->cuda / 10U, release->cuda % 10U);
}

unsigned cuda_for_ptx(unsigned major, unsigned minor)
{
    enum { MAJOR_LEAD = 4 };
    unsigned ptx = major * 10 + MIN_OF(minor, 9U);
    if (ptx < releases[0].ptx)
        return 0;
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].ptx >= ptx)
            return cuda_of(&releases[i]);
    /* Since CUDA 11, PTX X.Y has never come before CUDA (X+4).Y. */
    return CUDA_RELEASE(major + MAJOR_LEAD, MIN_OF(minor, 99U));
}

unsigned branch_of_cuda(unsigned cuda)
{
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (cuda_of(&releases[i]) == cuda)
            return releases[i].branch;
    return 0;
}

unsigned cuda_of_branch(unsigned branch)
{
    unsigned cuda = 0;
    for (size_t i = 0; i < COUNT_OF(releases) && releases[i].branch <= branch; i++)
        cuda = cuda_of(&releases[i]);
    return cuda;
}
