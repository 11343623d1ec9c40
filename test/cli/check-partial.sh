# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# A program whose containers have different targets, and relocatable code.
part wide.o 1 -gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90'
part wide75.o 1 -gencode arch=compute_75,code=sm_75
part hopper.o 2 -gencode arch=compute_90,code=sm_90
part variable.o 3 -gencode arch=compute_90,code=sm_90
part blank.o 4 -gencode arch=compute_90,code=sm_90

gcc -shared wide.o hopper.o blank.o -o lib.so
same "$(answers 1 .verdict lib.so --gpu 75,80,90)" 'no partial native'
same "$(answers 1 '[.containers.missing, .containers.covered, ([.gaps[].kernels[].name] | sort)]' lib.so --gpu 80)" \
    '[1,1,["_ZN4fast6hopperEPf","also_hopper"]]'
exits 1 offkit check --gpu 80 lib.so
has "$(cat out)" '^  sm_80: partial: 2 kernels in 1 of 3 containers cannot load$'
has "$(cat out)" '^    1 container for sm_90: sm_90 is newer than the GPU$'
has "$(cat out)" '^      fast::hopper\(float\*\)$'
exits 1 offkit check --gpu 75,80,90 lib.so
has "$(cat out)" '^no +partial +native +lib.so$'

same "$(answers 0 .verdict lib.so --gpu 80 --kernel everywhere)" native
same "$(answers 1 .verdict lib.so --gpu 80 --kernel 'fast::*')" no
same "$(answers 1 '[.gaps[].kernels[].demangled]' lib.so --gpu 80 --kernel '*er*(*')" '["fast::hopper(float*)"]'

# The GPU gets the closest image, even if only another has the kernel.
part uneven.o 6 -gencode 'arch=compute_75,code=sm_75' -gencode 'arch=compute_80,code=sm_80'
ptx newer.ptx 80 check_parts.cu -DPART=6
offkit extract uneven.o --arch sm_75 -o lacking.cubin
sed 's/^.target sm_80/.target sm_75/' newer.ptx >full.ptx
offkit pack --format fatbin lacking.cubin full.ptx -o uneven.fatbin
for file in uneven.o uneven.fatbin; do
    has "$(answers 1 '.verdict + " " + .reason' $file --gpu 75 --kernel 'v2::fill<float>')" '^no .*only others have'
    same "$(answers 1 '[.verdict, .gaps[].kernels[].demangled]' $file --gpu 75 --kernel 'v2::*')" \
        '["partial","void v2::fill<float>(float*)"]'
    same "$(answers 0 .verdict $file --gpu 75 --kernel 'v2::fill<int>')" native
done
same "$(answers 1 .reason uneven.o --gpu 75 --kernel absent)" 'no image matches'

# Nothing is missing if another container has the kernel, or if the container has none.
ar rc twice.a wide75.o wide.o blank.o
same "$(answers 0 '[.verdict, .containers.covered]' twice.a --gpu 75,80)" '["native",2] ["native",2]'
same "$(answers 0 .verdict blank.o --gpu 80)" none
ar rc hollow.a wide75.o blank.o
same "$(answers 1 .verdict hollow.a --gpu 90)" no
ar rc variable.a wide.o variable.o
same "$(answers 1 '[.verdict, .gaps[].variables[].name]' variable.a --gpu 80)" '["partial","lonely"]'

# No GPU loads all of this, so it must pick by GPU. But what is built for more GPUs is no variant.
ar rc tuned.a wide75.o hopper.o
same "$(answers 1 '.gaps[].specialized' tuned.a --gpu 75,90)" 'true true'
exits 1 offkit check --gpu 75 tuned.a
has "$(cat out)" 'partial\*: 2 kernels in 1 of 2 containers are for other GPUs only'
cubin 75.cubin 75
ar rc odd.a wide.o 75.cubin
same "$(answers 1 '.gaps[].specialized' odd.a --gpu 75)" false
cubin 100.cubin 100
cubin 120.cubin 120
cubin 90.cubin 90
offkit pack --format fatbin {75,90,100,120}.cubin -o general.fatbin
ar rc legacy.a general.fatbin wide75.o
ar rc forgotten.a general.fatbin hopper.o
same "$(answers 1 '.gaps[].specialized' legacy.a --gpu 90) $(answers 1 '.gaps[].specialized' forgotten.a --gpu 75)" \
    'true false'

# What a library loads by itself may be a variant even beside code for one GPU, as after pruning.
offkit pack --format fatbin {90,100,120}.cubin -o newer.fatbin
printf '%s\n' '.section .rodata' '.balign 8' '.incbin "newer.fatbin"' >data.s
gcc -shared -Wa,--noexecstack data.s wide75.o -o data.so
same "$(answers 1 '.gaps[].specialized' data.so --gpu 75)" true

need nvprune
nvprune -arch sm_80 hopper.o -o emptied.o 2>/dev/null
same "$(answers 1 .reason emptied.o --gpu 80)" 'the container is empty'
has "$(findings 1 emptied.o)" '^wrapper: .* points at an empty container'

# A device link gives cubins only, but the driver can redo it if every input has PTX.
part rdc.o 1 -rdc=true -arch=sm_80
part bare.o 2 -rdc=true -gencode arch=compute_80,code=sm_80
same "$(answers 1 .verdict rdc.o bare.o --gpu 80,90)" 'link link link no'
for objects in rdc.o 'rdc.o bare.o'; do
    # shellcheck disable=SC2086
    nvcc -dlink -Xcompiler -fPIC -arch=sm_80 --cudadevrt none $objects -o dlink.o
    # shellcheck disable=SC2086
    gcc -shared $objects dlink.o -o "linked-${objects##* }.so"
done
same "$(answers 1 '[.verdict, .containers.spare]' linked-rdc.o.so linked-bare.o.so --gpu 80,90)" \
    '["native",1] ["jit",1] ["native",2] ["no",2]'
has "$(cat out)" 'compiles and links PTX'
same "$(answers 1 .verdict linked-rdc.o.so linked-bare.o.so --gpu 90 --kernel everywhere)" 'jit no'
exits 0 offkit check lib.so rdc.o linked-*.so
