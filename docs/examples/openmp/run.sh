#!/usr/bin/env bash
# run.sh FOLDER: builds and runs the example there. Needs offkit on the path.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
include=$here/../../../include
llvm_config=${LLVM_CONFIG:-llvm-config}
lib=$("$llvm_config" --libdir)
llvm=$("$llvm_config" --version | cut -d. -f1)
mkdir -p "$1"
cd "$1"
cp "$here"/*.c .
export CPATH=$include LIBRARY_PATH=$lib LD_RUN_PATH=$lib OMP_TARGET_OFFLOAD=mandatory

show() {
    echo "\$ $*"
    "$@"
}

show gcc -shared -fPIC -Wl,-Bsymbolic "-DOFFKIT_LLVM=$llvm" saxpy.c -o saxpy.so
show offkit wrap saxpy.so --llvm "$llvm" -o k.o --header k.h
show cc main.c k.o -lomptarget -o saxpy
show ./saxpy
show offkit inspect --entries saxpy
