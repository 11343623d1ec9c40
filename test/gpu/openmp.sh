#!/usr/bin/env bash
# libomptarget runs a wrapped kernel on the GPU, where it has a plugin for it.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
use_gpu
need "$LLVM_LIB/libomptarget.so" llvm-offload-device-info
grep -Eq 'CUDA|AMDGPU' <<<"$(llvm-offload-device-info)" || skip "libomptarget has no plugin for this GPU"

# A kernel with no OpenMP environment is launched bare. It takes libomptarget's leading pointer.
cat >bare.cu <<'END'
__attribute__((device)) int counter = 40;
extern "C" __attribute__((global)) void count(void *, int *result) { *result = ++counter; }
END
cat >main.c <<'END'
#include "k.h"
#include <offkit/launch.h>
#include <stdio.h>
int main(void)
{
    int result = 0, counter = 0;
    offkit_launch(k_count, 1, 1, OFFKIT_OUT(&result, sizeof result));
    offkit_copy_from(&counter, k_counter, sizeof counter);
    printf("%d %d\n", result, counter);
}
END
if [ "$API" = cuda ]; then
    nvcc -cubin "-arch=$GPU" bare.cu -o image
else
    clang++ -x hip -nogpulib -nogpuinc -O2 "--offload-arch=$GPU" --cuda-device-only --no-gpu-bundle-output -c bare.cu -o image
fi
for codec in none zstd; do
    offkit wrap image --runtime openmp --llvm "$LLVM_VERSION" "--compress=$codec" -o k.o --header k.h
    cc -I. "-I$ROOT/include" main.c k.o "${OPENMP[@]}" -lzstd -o program
    same "$(./program)" '41 41'
done
