#!/usr/bin/env bash
# gpu.launch_func runs its kernels, linked and under the JIT.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
use_gpu
need_mlir

offkit compile "$INPUTS/mlir-memory.mlir" --offload-arch "$GPU" -o program.o
cc program.o "${LIBRARIES[@]}" -o program
./program
offkit run "$INPUTS/mlir-memory.mlir" --offload-arch "$GPU"

# OpenMP's regions too, where LLVM has its device runtime.
if offkit compile "$INPUTS/mlir-filter.mlir" --offload-arch "$GPU" -o program.o; then
    export OPTIONS="--offload-arch $GPU"
    same "$(both_ways "$INPUTS/mlir-filter.mlir")" '54301 20 50000 1; status 7'
    same "$(both_ways "$ROOT/docs/examples/mlir/saxpy.mlir")" 'y[999] = 2997; status 0'
fi
