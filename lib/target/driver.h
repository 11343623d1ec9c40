/* What NVIDIA's drivers can read. A CUDA release is a number, as cuDriverGetVersion() gives it. */
#pragma once

#define CUDA_RELEASE(major, minor) ((major) * 1000U + (minor) * 10U)
/* The arguments for "%u.%u". */
#define CUDA_PARTS(release) (release) / 1000, (release) % 1000 / 10

/* The first driver that unpacks zstd in a fatbin. */
#define CUDA_WITH_ZSTD CUDA_RELEASE(12, 4)

/* The first release whose driver compiles that version of PTX; 0 if any does. */
unsigned cuda_for_ptx(unsigned major, unsigned minor);
/* The driver branch that came with a release, such as 550; 0 if it is not known. */
unsigned branch_of_cuda(unsigned cuda);
/* The newest release known to be served by a branch; 0 if the branch is older than all. */
unsigned cuda_of_branch(unsigned branch);
