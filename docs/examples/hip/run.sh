#!/usr/bin/env bash
# run.sh FOLDER [GPU...]: builds and runs the example there. Needs offkit and clang on the path.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
rocm=${ROCM_PATH:-/opt/rocm}
mkdir -p "$1"
cd "$1"
shift
[ $# != 0 ] || set -- gfx90a gfx1100
export CPATH=.:$rocm/include LIBRARY_PATH=$rocm/lib LD_RUN_PATH=$rocm/lib

for gpu; do
    clang -x hip -O2 -nogpulib -nogpuinc --offload-device-only --no-gpu-bundle-output \
        "--offload-arch=$gpu" -c "$here/saxpy.hip" -o "saxpy.$gpu.hsaco"
done
offkit wrap saxpy.*.hsaco -o k.o --header k.h
cc "$here/main.c" k.o -lamdhip64 -o saxpy
./saxpy
