#!/usr/bin/env bash
# run.sh FOLDER: builds and runs the example there. Needs offkit and nvcc on the path.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cuda=${CUDA_HOME:-/usr/local/cuda}
mkdir -p "$1"
cd "$1"
export CPATH=.:$cuda/include LIBRARY_PATH=$cuda/lib64 LD_RUN_PATH=$cuda/lib64

nvcc -ptx -arch=compute_80 "$here/saxpy.cu" -o saxpy.ptx
ptxas -arch=sm_80 saxpy.ptx -o saxpy.sm_80.cubin
ptxas -arch=sm_90 saxpy.ptx -o saxpy.sm_90.cubin
offkit wrap saxpy.sm_80.cubin saxpy.sm_90.cubin saxpy.ptx -o k.o --header k.h
cc "$here/main.c" k.o -lcudart -o saxpy
./saxpy
