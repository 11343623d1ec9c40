# OpenMP programs are pruned by libomptarget's descriptors, and still run.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need clang llvm-offload-wrapper eu-elflint "$(llvm_prefix 16)/bin/clang"

build_recorder
source=$INPUTS/prune_openmp.c
for gpu in gfx90a gfx1030; do
    cached "$gpu.o" clang --target=amdgcn-amd-amdhsa "-mcpu=$gpu" -nogpulib -c "$source"
done
ptx unit.ptx 80 prune_unit.cu -DUNIT=1 -rdc=true
for sm in 80 86 90; do
    ptxas -c "-arch=sm_$sm" unit.ptx -o "$sm.o"
done
openmp=(-fopenmp "-fopenmp-targets=$OPENMP_TARGET")
cached host.o clang "${openmp[@]}" -c "$source"
offkit embed host.o --image=file={gfx90a,80,86,90,gfx1030}.o,kind=openmp -o fat.o

for link in -pie -no-pie '-fuse-ld=lld -Wl,-z,pack-relative-relocs'; do
    # shellcheck disable=SC2086
    clang "${openmp[@]}" $link fat.o "${OPENMP[@]}" -o app
    offkit prune app --gpu gfx1030,sm_80 -o small >/dev/null
    ./small
    is_sound app small gfx1030,sm_80
    same "$(described small)" 'sm_80 gfx1030 cpu'
    same "$(md5sum row.* | cut -d ' ' -f 1 | sort | xargs)" "$(checksums small)"
    same "$(llvm-objdump --offloading small | grep -c '^OFFLOADING IMAGE')" 3
    offkit check small >/dev/null
    offkit prune small --gpu sm_80 --in-place >/dev/null
    strip small
    ./small
    same "$(described small)" 'sm_80 cpu'
done

# Before the device link every arch that fits stays, since another object may have only the oldest.
same "$(fates fat.o --gpu sm_89)" 'not-chosen dropped linked linked dropped dropped'
offkit prune fat.o --gpu sm_90 -o small.o >/dev/null
clang "${openmp[@]}" small.o "${OPENMP[@]}" -o app
./app
same "$(described app)" 'sm_90 cpu'

# Up to LLVM 17 a row spans the container.
old=$(llvm_prefix 16)/bin/clang
cached old.o "$old" "${openmp[@]}" -c "$source"
offkit embed old.o --llvm 16 --image=file={gfx90a,gfx1030}.o,kind=openmp -o fat.o
"$old" "${openmp[@]}" -nogpulib fat.o "${OPENMP[@]}" -o app
offkit prune app --gpu gfx1030 -o small >/dev/null
is_sound app small gfx1030
same "$(described small | xargs -n 1 | sort | xargs)" 'cpu gfx1030'

# The first image that fits stays beside the best; and each descriptor chooses for itself, though
# their containers lie side by side as those of one would.
for sm in 80 86 89 90; do
    ptxas "-arch=sm_$sm" unit.ptx -o "$sm.cubin"
    offkit pack "--image=file=$sm.cubin,kind=openmp" -o "$sm.offload"
done
wrapped() { # OUT CONTAINER...
    llvm-offload-wrapper --kind=openmp "--triple=$OPENMP_TARGET" "${@:2}" -o wrapper.bc
    clang -w -fPIC -c wrapper.bc -o "$1"
}
wrapped first.o {90,80,86,89}.offload
wrapped second.o 89.offload
wrapped third.o 90.offload
gcc main.o {first,second,third}.o "${RECORDER[@]}" -o app
same "$(fates app --gpu sm_89)" 'dropped loaded dropped loaded loaded filler'
offkit prune app --gpu sm_89 -o small >/dev/null
same "$(described small)" 'sm_80 sm_89 sm_89 sm_90'
offkit prune first.o --gpu sm_89 -o small.o >/dev/null
gcc main.o small.o "${RECORDER[@]}" -o small
same "$(described small)" 'sm_80 sm_89'
cmp row.0 80.cubin
