# shellcheck shell=bash
# The stand-in beside clang-linker-wrapper, each given the driver's command line.
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"
stand_in=${OURS#-B}/clang-linker-wrapper

# wrapper_words FILE DRIVER-ARGUMENT...
wrapper_words() {
    clang "${@:2}" -o result -### 2>&1 | tail -n 1 | xargs -n 1 | tail -n +2 >"$1"
}

compare() { # WORK FILE
    row "$1" "$stand_in @$2" clang-linker-wrapper "clang-linker-wrapper @$2"
}

part offset
part sum
gcc -DHOST_MAIN -c "$INPUTS/link.c" -o host.o
gcc -DRELAY -c "$INPUTS/link.c" -o relay.o
small=("${FOR_CPU[@]}" host.o relay.o sum.o offset.o)
wrapper_words device.rsp "${small[@]}" "--ld-path=$(type -P true)"
compare 'link a small CPU-device program, all but the host link' device.rsp
wrapper_words whole.rsp "${small[@]}" -fuse-ld=lld
compare 'link that program whole, with lld' whole.rsp
part main
library -O1
row 'link an object and an archive, with no driver' 'offkit link main.o libparts.a -o result.o'
row 'API: offkit_link, one object' "$(api link offset.o)"

# 200 members with a kernel and a device function each, of which the program calls three.
gpus=(-x hip -fgpu-rdc --offload-new-driver '--offload-arch=gfx908,gfx90a,gfx1030,gfx1100' -nogpulib -nogpuinc -O2 -fPIC)
cat >member.hip <<'END'
#include "hip.h"
#define JOIN(a, b) a##b
#define NAMED(stem, n) JOIN(stem, n)
extern "C" __device__ float NAMED(step, N)(float x)
{
    for (int i = 0; i < 8; i++)
        x = x * N + 1 / (x + i);
    return x;
}
extern "C" __global__ void NAMED(kernel, N)(float *data)
{
    data[__builtin_amdgcn_workitem_id_x()] = NAMED(step, N)(*data);
}
END
cat >main.hip <<'END'
#include "hip.h"
extern "C" __device__ float step7(float), step70(float), step170(float);
__global__ void run(float *data) { *data = step7(step70(step170(*data))); }
int main() {}
END
seq 200 | xargs -P "$(nproc)" -I@ clang "${gpus[@]}" "-I$INPUTS" -DN=@ -c member.hip -o member@.o
llvm-ar rc libmembers.a member*.o
clang "${gpus[@]}" "-I$INPUTS" -c main.hip
mock_runtime
wrapper_words archive.rsp --offload-link -fuse-ld=lld main.o libmembers.a -L. -lmock
compare 'link 3 of 200 members for 4 GPUs, whole' archive.rsp
