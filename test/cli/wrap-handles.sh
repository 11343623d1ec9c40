#!/usr/bin/env bash
# Every handle has a name of its own, and a module in which its kernel is found.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang++
mock_runtime

# ptx_with OUT TARGET DEFINITION...: a kernel for each plain name, and other text as it is.
ptx_with() {
    local definition
    {
        printf '.version 8.0\n.target %s\n.address_size 64\n' "$2"
        for definition in "${@:3}"; do
            [[ $definition == *' '* ]] && echo "$definition" || echo ".visible .entry $definition() { ret; }"
        done
    } >"$1"
}

# What each registered kernel's container offers it: "name:arch,arch", for those that define it.
registered() {
    offkit wrap "$@" -o k.o --header k.h
    cc "$INPUTS/empty.c" k.o "${MOCK[@]}" -o program
    local module name
    MOCK_SAVE=1 ./program | awk '$1 == "RegisterFunction" { print $2, $4 }' >kernels
    while read -r module name; do
        echo "$name:$(images .arch "container.$module" --kernel "$name" | tr ' ' ,)/$(images .arch "container.$module" | wc -w)"
    done <kernels | sort | xargs
}

# Two translation units with a template in common, given in no useful order.
template='.weak .entry shared() { ret; }'
ptx_with a80.ptx sm_80 a "$template"
ptx_with a90.ptx sm_90 a "$template"
ptx_with b80.ptx sm_80 b "$template"
ptx_with b90.ptx sm_90 b "$template"
same "$(registered a80.ptx b90.ptx a90.ptx b80.ptx)" 'a:sm_80,sm_90/2 b:sm_90,sm_80/2 shared:sm_80,sm_90/2'

# A kernel that only the newer GPU has needs nothing special. One that only the older image has
# would be hidden on the newer GPU, which could run it.
ptx_with old.ptx sm_80 both only_old
ptx_with new.ptx sm_90 both only_new
same "$(registered old.ptx new.ptx)" 'both:sm_80,sm_90/2 only_new:sm_90/2 only_old:sm_80/1'
ptx_with stateful.ptx sm_80 both only_old '.global .u32 state;'
refuses "new.ptx would be loaded in place of stateful.ptx but lacks its kernel 'only_old'.*'state'" \
    offkit wrap stateful.ptx new.ptx -o refused.o
same "$(registered stateful.ptx new.ptx --kernel both)" 'both:sm_80,sm_90/2'

# The same static names in two translation units.
ptx_with first.ptx sm_80 '.entry helper() { ret; }' '.global .u32 state;'
ptx_with second.ptx sm_80 '.entry helper() { ret; }' '.global .u64 state;'
same "$(registered first.ptx second.ptx)" 'helper:sm_80/1 helper:sm_80/1'
has "$(cat k.h)" 'k_helper_2\['
has "$(cat k.h)" 'k_state_2\[8\]'

# Neither a template nor a static variable makes strangers one module, whatever their targets.
ptx_with left.ptx sm_80 left "$template" '.global .u32 state;'
ptx_with right.ptx sm_90 right "$template" '.global .u64 state;'
same "$(registered left.ptx right.ptx)" 'left:sm_80/1 right:sm_90/1 shared:sm_80/1 shared:sm_90/1'

# The compiler's own variables differ between targets, and it renames static ones for a device link.
cat >statics.cu <<'END'
#include <assert.h>
static __device__ int hits;
namespace { __device__ int misses; }
__constant__ float __constants[4];
template <int N> __device__ void limit(int x) { assert(x < N); }
static __global__ void probe(int x) { limit<__CUDA_ARCH__ == 800 ? 64 : 128>(hits++ + misses++ + __constants[x]); }
void *use() { return (void *)probe; }
END
sed -i '1i #ifndef __CUDA_ARCH__\n#define __CUDA_ARCH__ 0\n#endif' statics.cu
need nvcc
nvcc -cubin -arch=sm_80 statics.cu -o statics.80.cubin
nvcc -cubin -arch=sm_90 -rdc=true statics.cu -o rdc.cubin
nvlink -arch=sm_90 rdc.cubin -o linked.cubin
nvcc -cubin -arch=sm_90 statics.cu -o statics.90.cubin
for images in 'statics.80.cubin statics.90.cubin' linked.cubin; do
    # shellcheck disable=SC2086
    offkit wrap $images -o k.o
    same "$(nm -g --defined-only -j k.o | xargs)" 'k___constants k_hits k_misses k_probe'
done

ptx_with keywords.ptx sm_80 int main plain
offkit wrap keywords.ptx --prefix '' -o k.o
same "$(nm -g --defined-only -j k.o | xargs)" 'int_2 main_2 plain'

ptx_with names.ptx sm_80 _ZN1a1bEv a_b _Z1fPi _Z1fRi _Z1fi _Z1gIiEvT_ _Z1gILin1EEvv _Z1gILi1EEvv offkit_managed 'c$d' c_d
offkit wrap names.ptx -o 9-lives.o --header k.h
same "$(nm -g --defined-only -j 9-lives.o | sed s/^k_9_lives_// | xargs)" \
    'a_b a_b_2 c_d c_d_2 f_int f_int_ptr f_int_ref g_1 g_1_2 g_int offkit_managed_2'

# A name is only ever text, in the header and in C.
cat >hostile.s <<'END'
.section .note.GNU-stack, ""
.text
.globl "*/ evil(); /* ??/"
.type "*/ evil(); /* ??/", @function
"*/ evil(); /* ??/": .byte 0
END
cc -shared hostile.s -o hostile.so
cubin k.cubin 80
offkit wrap hostile.so k.cubin --emit=c -o k.c --header k.h
gcc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -include k.h k.c
clang++ -Wall -Wextra -Wpedantic -Werror -fsyntax-only -include k.h -include k.h -x c++ "$INPUTS/empty.c"
has "$(cat k.h)" 'kernel void math::scale<float>\(float\*\)'
has "$(cat k.h)" 'Parameter 3: 8 bytes at offset 16'
