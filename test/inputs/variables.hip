// Variables whose sizes take some working out from their types.
#include "hip.h"

struct __attribute__((packed)) packed {
    char tag;
    int value;
};
struct padded {
    char tag;
    double value;
    short rest[3];
    padded *next;
};
struct alignas(64) aligned {
    int value;
};
struct open_ended {
    int count;
    int items[];
};
typedef float triple __attribute__((ext_vector_type(3)));

__device__ packed one_packed;
__device__ padded five_padded[5];
__device__ aligned one_aligned;
__device__ open_ended one_open_ended;
__device__ triple vector;
__device__ bool flag;
__device__ _Float16 half;
__device__ char large[5000000];
__constant__ float table[4];
__managed__ int total = 7;
template <class T> __device__ T instance;
__device__ long *pointer = &instance<long>;

extern "C" __global__ void touch()
{
    __shared__ int tile[4];
    tile[total]++;
    flag = tile[0];
}
