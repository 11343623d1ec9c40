#!/usr/bin/env bash
# libomptarget runs a wrapped kernel on the GPU, where it has a plugin for it.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
use_gpu
need "$LLVM_LIB/libomptarget.so" llvm-offload-device-info
grep -Eq 'CUDA|AMDGPU' <<<"$(llvm-offload-device-info)" || skip "libomptarget has no plugin for this GPU"

if [ "$API" = cuda ]; then
    cubin image "${GPU#sm_}" bare.cu "-DOFFKIT_LLVM=$LLVM_VERSION"
    ((LLVM_VERSION >= 22 || $(peek image 8 1) < 8)) || skip "this toolkit's cubins are too new for libomptarget"
else
    code_object image "$GPU" bare.cu "-DOFFKIT_LLVM=$LLVM_VERSION"
fi
for codec in none zstd; do
    offkit wrap image --runtime openmp --llvm "$LLVM_VERSION" "--compress=$codec" -o k.o --header k.h
    cc -I. "-I$ROOT/include" "$INPUTS/bare-main.c" k.o "${OPENMP[@]}" -lzstd -o program
    same "$(./program)" '42 42'
done
