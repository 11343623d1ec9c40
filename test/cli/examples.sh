#!/usr/bin/env bash
# Every example builds and runs, as far as it can without a GPU.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need nvcc clang "$LLVM_LIB/libomptarget.so" /usr/include/hip/hip_runtime_api.h "$HIP_6/lib/libamdhip64.so" "$(llvm_prefix 19)/lib/libomptarget.so.19.1"
examples=$ROOT/docs/examples
has "$(bash "$examples/openmp/run.sh" openmp)" '^y = 12 24 36 48 after 1 launch$'
has "$(bash "$examples/cuda/run.sh" cuda 2>&1)" '^y = 12 24 36 48 after 1 launch$|^cannot run: (CUDA driver|no CUDA-capable)'
has "$(ROCM_PATH=$HIP_6 bash "$examples/hip/run.sh" hip 2>&1)" '^y = 12 24 36 48$|^cannot run: no ROCm-capable'

cc_with_offkit -Wall -Wextra -Werror "$examples/jit/jit.c" -o jit
# The runtimes leak on their own account.
export ASAN_OPTIONS=detect_leaks=0
same "$(LD_LIBRARY_PATH=$LLVM_LIB ./jit openmp/saxpy.so)" 'y = 12 24 36 48'
has "$(LD_LIBRARY_PATH=$CUDA_LIB ./jit cuda/saxpy.ptx 2>&1)" '^y = 12 24 36 48$|cuda runtime cannot launch the kernel'
has "$(LD_LIBRARY_PATH=$HIP_6/lib ./jit hip/saxpy.gfx90a.hsaco 2>&1)" '^y = 12 24 36 48$|hip runtime cannot launch the kernel'

# The README shows the demo's real output.
diff <(bash "$examples/openmp/run.sh" openmp | sed -E 's/[0-9.]+ KiB//; s/ +/ /g') \
    <(sed -n '/^\$ gcc -shared/,/^```/p' "$ROOT/README.md" | sed -E '$d; s/[0-9.]+ KiB//; s/ +/ /g')
