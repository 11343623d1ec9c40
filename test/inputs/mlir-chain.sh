#!/usr/bin/env bash
# mlir-chain.sh FILE LEVEL RUNTIME.o [opt]: LLVM's own tools, from a host module to result.o and
# result-wrapper.o. Both translations must read the same inode, which is in the kernels' names.
# With `opt` the code is optimised, and not only generated, at that level.
set -eu
cp "$1" result.mlir
mlir-translate --mlir-to-llvmir result.mlir | llvm-as -o result.bc
sed 's/omp.is_target_device = false/omp.is_target_device = true, omp.is_gpu = false, omp.host_ir_filepath = "result.bc"/' "$1" >result.mlir
mlir-translate --mlir-to-llvmir result.mlir -o result-device.ll
if [ -n "${4:-}" ]; then
    opt "-O$2" result.bc -o result.bc
    opt "-O$2" result-device.ll -S -o result-device.ll
fi
llc=(llc "-O$2" -relocation-model=pic -filetype=obj)
"${llc[@]}" result.bc -o result.o
"${llc[@]}" result-device.ll -o result-device.o
ld.lld -shared -Bsymbolic result-device.o "$3" -o result.so
llvm-offload-binary -o result.bin "--image=file=result.so,triple=$OPENMP_TARGET,kind=openmp"
llvm-offload-wrapper --kind=openmp "--triple=$OPENMP_TARGET" result.bin -o result-wrapper.bc
"${llc[@]}" result-wrapper.bc -o result-wrapper.o
