// Small translation units, chosen with -DPART=N, for programs whose parts have different targets.
#if PART == 1
__global__ void everywhere(int *x) { *x = 1; }
#elif PART == 2
namespace fast {
__global__ void hopper(float *x) { *x = 2; }
}
extern "C" __global__ void also_hopper(int *x) { *x = 3; }
#elif PART == 3
__device__ int lonely = 4;
#elif PART == 4
int host_only() { return 5; }
#elif PART == 5
extern __device__ int elsewhere(int);
__global__ void caller(int *x) { *x = elsewhere(*x); }
#endif
