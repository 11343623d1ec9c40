#!/usr/bin/env bash
# Our calls to CUDART and HIP are those of the same source built by nvcc and clang.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need nvcc clang++
mock_runtime
trace() {
    c++ "$INPUTS/empty.c" "$@" "${MOCK[@]}" -o program
    ./program
}

cached nvcc.o nvcc -c -gencode arch=compute_80,code=sm_80 "$INPUTS/kernels.cu"
cubin k.cubin 80
trace nvcc.o >expected
same "$(wc -l <expected)" 11
offkit wrap k.cubin -o k.o
diff expected <(trace k.o)
offkit wrap k.cubin --emit=c -o k.c
gcc -c k.c -o from-c.o
diff expected <(trace from-c.o)

hip_compile clang.o kernels.hip --offload-arch=gfx90a
code_object k.hsaco gfx90a
trace clang.o >expected
same "$(wc -l <expected)" 10
offkit wrap k.hsaco -o k.o
diff expected <(trace k.o)

# A code object does not mark its surfaces and textures, so they come from a list or from the host.
hip_compile clang.o kernels.hip --offload-arch=gfx90a -DWITH_TEXTURES
code_object k.hsaco gfx90a kernels.hip -DWITH_TEXTURES
trace clang.o >expected
has "$(cat expected)" '^RegisterTexture .* dimensions=3 normalized=1'
offkit inspect --kernels --json k.hsaco | jq '[.files[0].images[0].kernels[] | {name}] + [
    {name: "counter"}, {name: "table"}, {name: "shared_total"},
    {name: "canvas", kind: "surface", dimensions: 2},
    {name: "volume", kind: "texture", dimensions: 3, normalized: true}]' >list.json
offkit wrap k.hsaco --entries list.json -o k.o
diff expected <(trace k.o)
hip_compile host.o kernels.hip --offload-arch=gfx90a -DWITH_TEXTURES -fgpu-rdc --offload-new-driver --cuda-host-only
offkit wrap k.hsaco --entries host -o k.o
diff expected <(trace host.o k.o)

# Clang's entries for CUDA, beside HIP's in the same table. It has no managed variables for CUDA.
cat >plain.cu <<'END'
struct dim3 { unsigned x, y, z; };
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__attribute__((device)) int level;
__attribute__((constant)) int limits[2];
__attribute__((global)) void step() { level += limits[1]; }
END
cuda=(clang++ -x cuda -nocudainc -nocudalib "--cuda-path=$CUDA_HOME" -Wno-unknown-cuda-version --offload-arch=sm_80 -O1 -fPIC plain.cu)
"${cuda[@]}" --cuda-device-only -S -o plain.ptx
"${cuda[@]}" -c -o clang.o
"${cuda[@]}" -fgpu-rdc --offload-new-driver --cuda-host-only -c -o plain.o
offkit wrap plain.ptx --entries host -o k.o
trace clang.o >expected
diff expected <(trace plain.o host.o k.o)

# A managed variable is used through the header. CUDART's is loaded on first use, once.
cat >managed.c <<'END'
#include "k.h"
#include <stdio.h>
int main(void)
{
    puts("start");
    *(int *)k_shared_total += 10;
    printf("value %d\n", *(int *)k_shared_total);
}
END
use_managed() {
    offkit wrap "$@" --header k.h
    cc -I. managed.c "${!#}" "${MOCK[@]}" -o program
    ./program | grep -v -i register | tr '\n' '|'
}
same "$(use_managed k.cubin -o k.o)" 'start|InitModule 0|value 10|'
same "$(use_managed k.cubin --emit=c -o k.c)" 'start|InitModule 0|value 10|'
same "$(use_managed k.hsaco -o k.o)" 'start|value 17|'
