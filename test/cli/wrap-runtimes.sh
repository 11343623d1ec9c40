#!/usr/bin/env bash
# Wrapped objects link with the real CUDART and HIP, start, and exit cleanly.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need cuobjdump "$CUDA_LIB/libcudart_static.a" "$CUDA_12_LIB/libcudart.so.12" \
    "$HIP_6/lib/libamdhip64.so.6" "$SYSTEM_LIB/libamdhip64.so.5"
cubin k.sm_80.cubin 80
cubin k.sm_90.cubin 90
ptx k.ptx 80
# Both HIP releases crash on a managed variable when there is no GPU, whoever registers it.
code_object k.gfx90a.hsaco gfx90a kernels.hip -DNO_MANAGED
code_object k.gfx1030.hsaco gfx1030 kernels.hip -DNO_MANAGED

for compress in none zstd lz4; do
    offkit wrap k.*.cubin k.ptx --compress=$compress -o k.o
    for library in "$CUDA_LIB"/libcudart{.so,_static.a} "$CUDA_12_LIB"/libcudart{.so.12,_static.a}; do
        [[ $compress = none || $library = "$CUDA_LIB/libcudart.so" ]] || continue
        c++ "$INPUTS/empty.c" k.o "$library" "-Wl,-rpath,${library%/*}" -o program
        same "$(./program 2>&1)" ''
    done
    cc "$INPUTS/empty.c" k.o "$CUDA_LIB/libcudart.so" -o program
    cuobjdump -xelf all -xptx all program >/dev/null
    cmp program.1.sm_80.cubin k.sm_80.cubin
    cmp program.2.sm_90.cubin k.sm_90.cubin
    cmp program.1.sm_80.ptx k.ptx
    same "$(images '.section + ":" + (.compression // "none")' program --kind ptx)" ".nv_fatbin:$compress"
done

cat >names.c <<'END'
#include "k.h"
#include <stdio.h>
const char *hipKernelNameRefByPtr(const void *, void *);
int main(void)
{
    const void *kernels[] = {k_saxpy, k_math_scale_float, k_math_scale_double, k_tally_int_ptr, k_tally_long_ptr};
    for (int i = 0; i < 5; i++)
        printf("%s ", hipKernelNameRefByPtr(kernels[i], NULL));
}
END
for compress in none zstd; do
    offkit wrap k.*.hsaco --compress=$compress -o k.o --header k.h
    cc "$INPUTS/empty.c" k.o "$SYSTEM_LIB/libamdhip64.so.5" -o program
    same "$(./program 2>&1)" ''
    cc -I. names.c k.o "$HIP_6/lib/libamdhip64.so.6" "-Wl,-rpath,$HIP_6/lib" -o program
    same "$(./program)" 'saxpy _ZN4math5scaleIfEEvPT_ _ZN4math5scaleIdEEvPT_ _Z5tallyPi _Z5tallyPl '
    section program .hip_fatbin >bundle
    clang-offload-bundler -unbundle -type=o -input=bundle -output=back -targets=hipv4-amdgcn-amd-amdhsa--gfx90a
    cmp back k.gfx90a.hsaco
    has "$(readelf -SW program)" '\.hip_fatbin .* 4096$'
done
