#!/usr/bin/env bash
# One object serves several runtimes, any of which may be missing, plain or compressed.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need "$LLVM_LIB/libomptarget.so" "$HIP_6/lib/libamdhip64.so.6"
mock_runtime
cpu_image k.so "$INPUTS/cpu-kernels.c"
cubin k.cubin 80
code_object k.hsaco gfx90a kernels.hip -DNO_MANAGED

offkit wrap k.so k.cubin k.hsaco -o k.o --header k.h
cc -I. "-I$ROOT/include" "$INPUTS/cpu-main.c" k.o "${OPENMP[@]}" "${MOCK[@]}" -o program
trace=$(./program)
has "$trace" '^14000000100.25 42$'
same "$(awk '$4 == "saxpy" { print $3 }' <<<"$trace" | uniq -c | awk '{ print $1 }')" 2

cat >ask.c <<'END'
#include "k.h"
#include <stdio.h>
int main(void)
{
    printf("%d%d%d\n", k_offkit_registered(k_offkit_openmp), k_offkit_registered(k_offkit_cuda),
           k_offkit_registered(k_offkit_hip));
}
END
# The loader's cache may hold any of the runtimes, so an unloadable file hides each of their names.
mkdir hidden
for name in libomptarget.so.22.1 libcudart.so{.13,.12,} libamdhip64.so{.7,.6,.5,}; do
    echo 'not a library' >"hidden/$name"
done
for output in k.o k.c; do
    offkit wrap k.so k.cubin k.hsaco --optional all -o $output --header k.h \
        "--emit=$([ $output = k.c ] && echo c || echo obj)"
    cc -I. ask.c $output -o ask
    same "$(LD_LIBRARY_PATH=hidden ./ask)" 000
    same "$(LD_LIBRARY_PATH=$CUDA_LIB:hidden ./ask)" 010
    same "$(LD_LIBRARY_PATH=$LLVM_LIB:$HIP_6/lib:hidden ./ask)" 101
done
c++ -I. -x c ask.c -x none k.o -Wl,-u,cudaLaunchKernel "$CUDA_LIB/libcudart_static.a" -o ask
same "$(LD_LIBRARY_PATH=hidden ./ask)" 010

# Only the compressed OpenMP object needs zstd, and the tools see through it.
offkit wrap k.cubin k.hsaco --compress -o gpus.o
lacks "$(nm gpus.o)" ZSTD
same "$(images .compression gpus.o)" 'zstd zstd'
offkit wrap k.so --compress=zstd:19 -o k.o --header k.h
cc -I. "-I$ROOT/include" "$INPUTS/cpu-main.c" k.o "${OPENMP[@]}" -lzstd -o program
same "$(./program)" '14000000100.25 42'
same "$(images '[.kind, .compression, .size, .stored_size < .size / 2]' program)" "[\"elf\",\"zstd\",$(stat -c %s k.so),true]"
offkit extract program -o - | cmp - k.so
offkit unpack program -o parts
cmp parts/*.elf k.so
offkit pack --manifest parts/manifest.json -o again
same "$(images .compression again)" zstd

# Equal inputs give equal bytes, and no other program is started.
mkdir elsewhere
cp k.so k.cubin k.hsaco elsewhere
offkit wrap k.so k.cubin k.hsaco --compress -o k.o
(cd elsewhere && PATH=$BUILD/tools/offkit offkit wrap -j1 "$PWD/k.so" k.cubin k.hsaco --compress -o k.o)
cmp k.o elsewhere/k.o
