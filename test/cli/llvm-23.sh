#!/usr/bin/env bash
# --llvm 23 gives the container of LLVM 23's writer, and the launch and kernel of clang 23.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
clang=$LLVM_23/bin/clang-23
need "$clang" "$(llvm_prefix 22)/include/llvm/Object/OffloadBinary.h"

cached write c++ -std=c++17 -DLLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING "-I$(llvm_prefix 22)/include" \
    "$INPUTS/llvm-23-write.cpp" "$LLVM_23/lib/libLLVM-23.so" "-Wl,-rpath,$LLVM_23/lib"
./write >theirs
printf first >first.o
printf second >second.o
offkit pack --llvm 23 --image=file=first.o,triple=sa,arch=,kind=openmp \
    --image=file=second.o,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=hip -o ours
cmp theirs ours

cat >region.c <<'END'
#include <stdio.h>
int main(void)
{
    int x[4] = {0}, n = 9;
#pragma omp target map(always, tofrom : x) firstprivate(n)
    x[1] = n;
    printf(" x=%d\n", x[1]);
}
END
cat >kernel.c <<'END'
#include <offkit/launch.h>
OFFKIT_KERNEL(store, (int *, x), (int, n)) { x[1] = n; }
END
cat >main.c <<'END'
#include "k.h"
#include <offkit/launch.h>
#include <stdio.h>
int main(void)
{
    int x[4] = {0}, n = 9;
    offkit_launch(k_store, 1, 0, OFFKIT_INOUT(x, sizeof x), OFFKIT_VALUE(n));
    printf(" x=%d\n", x[1]);
}
END
compile=("$clang" -fopenmp "-fopenmp-targets=$OPENMP_TARGET" -O1 -fPIC -c region.c -isystem /usr/include -isystem "/usr/include/$(uname -m)-linux-gnu"
    -isystem "$(gcc -print-file-name=include)")
"${compile[@]}" --offload-host-only -o clang-host.o
"${compile[@]}" --offload-device-only -o clang-device.o
cc -shared clang-device.o -o clang.so
cpu_image ours.so kernel.c -DOFFKIT_LLVM=23
offkit wrap ours.so --llvm 23 -o k.o --header k.h
section k.o .llvm.offloading >container
same "$(peek container 4 4)" 2
cc "-I$ROOT/include" clang-host.o "$INPUTS/llvm-23-runtime.c" -o clang-program
cc "-I$ROOT/include" -I. main.c k.o "$INPUTS/llvm-23-runtime.c" -o our-program

region=$(images '.kernels[0].name' --kernels clang.so)
expected=$(IMAGE=./clang.so KERNEL=$region ./clang-program)
has "$expected" 'version=5 0x27:16 0x120:4 0x120:0 x=9$'
same "$(IMAGE=./ours.so KERNEL=store ./clang-program)" "$expected"
same "$(IMAGE=./clang.so KERNEL=$region ./our-program | cut -d' ' -f4-)" "$(cut -d' ' -f4- <<<"$expected")"

# Its entries are those of 22.
same "$(offkit inspect --entries --json clang-host.o | jq -r '.files[0].entries[] | "\(.layout) \(.section) \(.name)"')" \
    "1 llvm_offload_entries $region"

# Each of its newest AMD processors is named, and its spelling of their triple is understood.
for gpu in gfx{1154,1170,1171,1172,1310} gfx{11-7,12-5,13}-generic; do
    "$clang" -cc1as -triple amdgcn-amd-amdhsa -target-cpu "$gpu" -filetype obj /dev/null -o empty.o
    same "$(images .arch empty.o)" "$gpu"
done
code_object k.hsaco gfx90a
for id in hip-amdgpu9.0a-amd-amdhsa--gfx90a hip-amdgcn-amd-amdhsa-gfx90a; do
    offkit wrap "--image=file=k.hsaco,id=$id" -o k.o
    same "$(images .metadata.id k.o)" hipv4-amdgcn-amd-amdhsa--gfx90a
done

# A triple stands for the processor or family that clang 23 generates code for.
echo '__attribute__((amdgpu_kernel)) void f(void) {}' >f.c
for subarch in 8.10 9 9.0a 9.4 10 10.3 11 11.00 12.5; do
    "$clang" "--target=amdgpu$subarch-amd-amdhsa" -nogpulib -c f.c -o f.o
    "$clang" "--target=amdgpu$subarch-amd-amdhsa" -nogpulib -c f.c -emit-llvm -o "$subarch.bc"
    exits 1 offkit check --json --gpu "$(images .arch f.o),gfx1201" "$subarch.bc"
    same "$(jq -r '[.files[].gpus[].verdict] | join(" ")' out)" 'link no'
done
same "$(images .arch 9.0a.bc)" gfx90a
exits 0 offkit check --gpu gfx1100 11.bc
offkit pack --image=file=k.hsaco,triple=amdgpu9.0a-amd-amdhsa,kind=openmp -o no-arch
exits 0 offkit check --gpu gfx90a no-arch
refuses 'labelled amdgpu11-amd-amdhsa, but the image is for gfx90a' \
    offkit pack --image=file=k.hsaco,triple=amdgpu11-amd-amdhsa -o refused

# Its SPIR-V exports variables, which have the sizes of a code object's and are bound to the host's entries.
hip=("$clang" -x hip -nogpulib -nogpuinc -O2 -fPIC -cuid=test -c "$INPUTS/variables.hip")
device=("${hip[@]}" --cuda-device-only --no-gpu-bundle-output)
variables() {
    images '[.variables[] | "\(.name):\(.size):\(.space)"] | sort' -k "$1"
}
"${device[@]}" --offload-arch=amdgcnspirv -use-spirv-backend -o v.spv
code_object v.hsaco gfx90a variables.hip
same "$(variables v.spv)" "$(variables v.hsaco)"
has "$(variables v.spv)" 'five_padded:160:global.*total:4:managed'
mock_runtime
registered() { # HOST IMAGE
    offkit wrap --entries host "$2" -o k.o
    cc "$INPUTS/empty.c" "$1" k.o "${MOCK[@]}" -Wl,--unresolved-symbols=ignore-all -o program
    ./program | grep Var
}
host=("${hip[@]}" --offload-arch=gfx90a --offload-new-driver -fgpu-rdc --offload-host-only)
"${host[@]}" -o host.o
same "$(registered host.o v.spv)" "$(registered host.o v.hsaco)"
# Without the host, a managed variable's first value would be lost.
offkit wrap v.spv -o k.o --header k.h
has "$(cat k.h)" k_flag
lacks "$(cat k.h)" k_total
# Sizes may differ from a code object's, and a change of variables is no change of functions.
echo '__attribute__((device)) struct local { __attribute__((address_space(3))) int *shared; int n; } narrow;' >narrow.h
"${device[@]}" --offload-arch=amdgcnspirv -use-spirv-backend -include narrow.h -o narrow.spv
"${device[@]}" --offload-arch=gfx90a -include narrow.h -w -S -o narrow.s
"$clang" -cc1as -triple amdgcn-amd-amdhsa -target-cpu gfx90a -filetype obj narrow.s -o narrow.o
ld.lld -shared narrow.o -o narrow.hsaco
offkit wrap narrow.spv narrow.hsaco -o k.o --header k.h
has "$(variables narrow.spv) $(grep k_narrow k.h)" 'narrow:16:.*k_narrow\[8\]'
exits 1 offkit diff v.spv narrow.spv
lacks "$(cat out)" function
refuses "libomptarget does not load AMD's SPIR-V" offkit wrap --runtime openmp --llvm 23 v.spv -o none.o

# The host reads a device's profile through entries whose names are the compiler's.
"${host[@]}" -fprofile-generate -o profiled.o
section_name=$(offkit inspect --entries --json profiled.o | jq -r '.files[0].entries[].name | select(test("sections"))')
echo "__attribute__((device)) void *${section_name}[9];" >sections.h
cp "$INPUTS/variables.hip" "$INPUTS/hip.h" .
clang++ -x hip -nogpulib -nogpuinc -c --cuda-device-only --no-gpu-bundle-output --offload-arch=gfx90a \
    -include sections.h variables.hip -o profiled.hsaco
offkit wrap --entries host profiled.hsaco -o k.o
has "$(strings k.o)" "^\.offloading\.entry\.$section_name"
