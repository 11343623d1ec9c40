#!/usr/bin/env bash
# Input that cannot work is refused, with the remedy.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang
cpu_image k.so "$INPUTS/cpu-kernels.c"
gcc -c -fPIC "-I$ROOT/include" "$INPUTS/cpu-kernels.c" -o unlinked.o
clang -c -emit-llvm "-I$ROOT/include" "$INPUTS/cpu-kernels.c" -o k.bc
cpu_image larger.so "$INPUTS/cpu-kernels.c" -DTABLE_SIZE=8
gcc -shared -fPIC "-I$ROOT/include" "$INPUTS/cpu-kernels.c" -o preemptible.so
echo 'static int x;' >none.c
cpu_image none.so none.c
cubin a.cubin 80
cubin larger.cubin 90 kernels.cu -DTABLE_SIZE=8
cubin rdc.cubin 80 kernels.cu -rdc=true
ptx a.ptx 80
code_object a.hsaco gfx90a

wrap_refuses() {
    refuses "$1" offkit wrap "${@:2}" -o out.o --header out.h
}
wrap_refuses 'unlinked.o: relocatable code is not loadable.*offkit link.*cc -shared' unlinked.o
wrap_refuses 'k.bc: bitcode is not loadable.*offkit link' k.bc
wrap_refuses 'rdc.cubin: relocatable code.*offkit link' rdc.cubin
wrap_refuses "variable 'table' is 32 in k.so but 64 in larger.so; build them from one source" k.so larger.so
wrap_refuses "variable 'table' is 16 in a.cubin but 32 in larger.cubin" a.cubin larger.cubin
wrap_refuses 'link it with -Wl,-Bsymbolic' preemptible.so
echo 'int helper(void) { return 1; } void kernel(void *, int *x) { *x = helper(); }' >calls.cpp
c++ -shared -fPIC calls.cpp -o calls.so
wrap_refuses "copy of '_Z6helperv'; link it with -Wl,-Bsymbolic" calls.so
echo 'inline int counter; void kernel(void *, int *x) { *x = counter++; }' >inline.cpp
clang++ -std=c++17 -shared -fPIC inline.cpp -o weak.so
wrap_refuses "copy of 'counter'; link it with -Wl,-Bsymbolic" weak.so
g++ -std=c++17 -shared -fPIC -Wl,-Bsymbolic inline.cpp -o unique.so
wrap_refuses "copy of 'counter'; compile it with -fno-gnu-unique" unique.so
cp k.so copy.so
wrap_refuses "each have their own '.*', but the host has one" k.so copy.so --entries host
wrap_refuses 'defines no kernel or variable' none.so
wrap_refuses 'none.c: not a device image' none.c
wrap_refuses "no kernel matches 'nothing'" k.so --kernel nothing
wrap_refuses 'hip runtime cannot load cubin' a.cubin --runtime hip
wrap_refuses 'assemble it with ptxas' a.ptx --runtime openmp
wrap_refuses 'a.cubin: libomptarget 19 does not load cubins of ELF ABI 8; use LLVM 22' a.cubin --runtime openmp --llvm 19
wrap_refuses '19 does not load code object version 6; compile with' a.hsaco --runtime openmp --llvm 19
cp a.hsaco v4.hsaco
poke v4.hsaco 8 1 2
wrap_refuses '22 does not load code object version 4' v4.hsaco --runtime openmp
wrap_refuses 'labelled sm_90, but the image is for sm_80' --image=file=a.cubin,arch=sm_90
wrap_refuses 'cannot load it; choose the host' k.so --host riscv64-linux-gnu
wrap_refuses 'use --emit=c' a.cubin --host s390x-linux-gnu
wrap_refuses 'use --emit=c' a.cubin --host x86_64-pc-windows-msvc
wrap_refuses 'cannot begin a C identifier' k.so --prefix '1;'
wrap_refuses '20 does not load cubins of ELF ABI 8' a.cubin --runtime openmp --llvm 20
code_object v4.hsaco gfx90a kernels.hip -mcode-object-version=4
wrap_refuses '21 does not load code object version 4' v4.hsaco --runtime openmp --llvm 21
wrap_refuses 'LLVM 19 to 23, not 18' k.so --llvm 18
wrap_refuses "unknown clause 'speed'" k.so --requires speed
wrap_refuses 'requires is for OpenMP' a.cubin --requires unified_address
wrap_refuses 'bundle format has no lz4; use zstd or zlib' a.hsaco --compress=lz4
refuses 'is an input too' offkit wrap k.so -o k.so
refuses 'missing/k.h: cannot write' offkit wrap k.so -o out.o --header missing/k.h
refuses 'cannot be the same file' offkit wrap k.so -o out.o --header ./out.o
refuses 'add --emit=c' offkit wrap k.so -o out.c
