// Writes to standard output the bytes of results from cuRAND and cuBLAS, which are the same from
// run to run on one GPU.
#include <cstdio>
#include <cstdlib>
#include <cublas_v2.h>
#include <curand.h>
#include <vector>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (int status = (int)(call)) {                                                            \
            fprintf(stderr, "%s: status %d\n", #call, status);                                     \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum { N = 256, COUNT = N * N };

template <class T> static T *allocate()
{
    T *memory;
    CHECK(cudaMalloc(&memory, COUNT * sizeof(T)));
    CHECK(cudaMemset(memory, 0, COUNT * sizeof(T)));
    return memory;
}

// A kernel that silently failed to run would leave zeros.
template <class T> static void print(const T *memory)
{
    std::vector<char> bytes(COUNT * sizeof(T)), zeros(bytes);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(bytes.data(), memory, bytes.size(), cudaMemcpyDeviceToHost));
    CHECK(bytes == zeros);
    fwrite(bytes.data(), 1, bytes.size(), stdout);
}

int main()
{
    float *a = allocate<float>(), *b = allocate<float>(), *c = allocate<float>();
    double *x = allocate<double>(), *y = allocate<double>();
    for (curandRngType_t type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A,
                                 CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
        curandGenerator_t generator;
        CHECK(curandCreateGenerator(&generator, type));
        CHECK(curandSetPseudoRandomGeneratorSeed(generator, 42));
        CHECK(curandGenerateUniform(generator, a, COUNT));
        CHECK(curandGenerateNormal(generator, b, COUNT, 0, 1));
        CHECK(curandGenerateUniformDouble(generator, x, COUNT));
        print(a), print(b), print(x);
        CHECK(curandDestroyGenerator(generator));
    }

    cublasHandle_t blas;
    const float one = 1, zero = 0;
    const double wide_one = 1, wide_zero = 0;
    float norm = 0;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &one, a, N, b, N, &zero, c, N));
    print(c);
    CHECK(cublasSgemv(blas, CUBLAS_OP_T, N, N, &one, a, N, b, 1, &zero, c, 1));
    CHECK(cublasSaxpy(blas, COUNT, &one, a, 1, c, 1));
    print(c);
    CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &wide_one, x, N, x, N, &wide_zero, y,
                      N));
    print(y);
    CHECK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
    CHECK(cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, N, N, N, &one, a, N, b, N, &zero, c, N));
    print(c);
    CHECK(cublasSnrm2(blas, COUNT, c, 1, &norm));
    fwrite(&norm, sizeof norm, 1, stdout);
    CHECK(cublasDestroy(blas));
}
