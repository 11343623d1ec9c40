# shellcheck shell=bash
# What the tests of linking share.

# The folder of clang 19's device runtime.
export DEVICE_RTL=$VENDOR/libomp-19-dev/usr/lib/llvm-19/lib
export CLANG_19 OURS
CLANG_19=$(llvm_prefix 19)/bin/clang
OURS=-B$(offkit --print-wrapper-dir)
FOR_CPU=(-fopenmp "-fopenmp-targets=$OPENMP_TARGET")
export FOR_CPU_AND_GPUS=(-fopenmp "-fopenmp-targets=$OPENMP_TARGET,amdgcn-amd-amdhsa,nvptx64-nvidia-cuda"
    -Xopenmp-target=amdgcn-amd-amdhsa -march=gfx90a -Xopenmp-target=nvptx64-nvidia-cuda -march=sm_80
    -nogpulib -nogpuinc -Wno-unknown-cuda-version)

need_module() {
    need "$BUILD/lib/llvm/offkit-llvm.so"
}

# part NAME [OPTION...]: NAME.o, from that part of link.c. OUT and COMPILER override the defaults.
part() {
    local options=("${@:2}")
    [[ $* == *-fopenmp* ]] || options+=("${FOR_CPU[@]}")
    need "${COMPILER:-clang}"
    [[ $* != *sm_80* ]] || need ptxas
    cached "${OUT:-$1.o}" "${COMPILER:-clang}" -O1 -fPIC "-D${1^^}" "${options[@]}" -c "$INPUTS/link.c"
}

# library [OPTION...]: libparts.a, and its members.
library() {
    local name
    for name in scale offset sum unused; do
        part $name "$@"
    done
    rm -f libparts.a
    llvm-ar rc libparts.a offset.o unused.o scale.o sum.o
}

# Links for the CPU device with offkit in place of clang-linker-wrapper.
drive() {
    need clang ld.lld
    "${COMPILER:-clang}" "$OURS" "${FOR_CPU[@]}" -fuse-ld=lld "$@" "-Wl,-rpath,$LLVM_LIB"
}

# rdc OUT LANGUAGE PART [OPTION...]: from link.cu, for a later device link.
rdc() {
    local arch=gfx90a
    [ "$2" = hip ] || arch=sm_80
    [[ $* != *--offload-arch* ]] || arch=''
    need clang++
    cached "$1" clang++ -x "$2" -fgpu-rdc ${arch:+"--offload-arch=$arch"} -nogpulib -nogpuinc -O2 -fPIC \
        -Wno-unknown-cuda-version "-cuid=$3" "-D${3^^}" "${@:4}" -c "$INPUTS/link.cu"
}

# Each image's target, kernels and variables.
symbols_of() {
    offkit inspect --json --kernels "$1" | jq -r '.files[].images[] | . as $i |
        (.kernels[] | "\($i.runtime) \($i.arch) kernel \(.name) \(.parameters)"),
        (.variables[] | "\($i.runtime) \($i.arch) variable \(.name) \(.size)")' | sort
}
