#!/usr/bin/env bash
# run.sh FOLDER: builds and runs the example there. Needs offkit on the path.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
lib=$("${LLVM_CONFIG:-llvm-config}" --libdir)
mkdir -p "$1"
cd "$1"
cp "$here/saxpy.mlir" .
export LIBRARY_PATH=$lib LD_RUN_PATH=$lib OMP_TARGET_OFFLOAD=mandatory

show() {
    echo "\$ $*"
    "$@"
}

show offkit run saxpy.mlir
show offkit compile saxpy.mlir -o saxpy.o
show cc saxpy.o -lomptarget -lomp -o saxpy
show ./saxpy
show offkit compile saxpy.mlir --list-regions
