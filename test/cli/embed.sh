#!/usr/bin/env bash
# The stock clang-linker-wrapper links what embed writes.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang clang-linker-wrapper clang-offload-bundler eu-elflint
openmp=(-fopenmp -fopenmp-version=51 "-fopenmp-targets=$OPENMP_TARGET")
clang "${openmp[@]}" -c "$INPUTS/regions.c" -o fat.o
offkit unpack fat.o -o parts
llvm-objcopy --remove-section .llvm.offloading fat.o host.o
exits 1 offkit inspect host.o

offkit embed host.o parts/*.elf -o ours.o
has "$(llvm-readelf -SW ours.o)" '\.llvm\.offloading +LLVM_OFFLOADING .* E +0 +0 +8$'
clang "${openmp[@]}" ours.o "${OPENMP[@]}" -o program
same "$(./program)" '410 0'

# A second image joins the first, in place, and the host's own sections are untouched.
cubin k.cubin 80 kernels.cu -rdc=true
offkit embed ours.o k.cubin -o ours.o
same "$(images .kind ours.o)" 'elf cubin'
same "$(llvm-objdump --offloading ours.o | grep -c '^OFFLOADING IMAGE')" 2
diff <(llvm-objdump -dr host.o | tail -n +3) <(llvm-objdump -dr ours.o | tail -n +3)

# Hosts of either class and byte order.
for target in i686-linux-gnu powerpc-linux-gnu s390x-linux-gnu; do
    clang --target=$target -c "$INPUTS/empty.c" -o foreign.o
    offkit embed foreign.o k.cubin -o foreign.o
    offkit extract foreign.o --index 0 -o /dev/null 2>err || has "$(cat err)" 'relocatable code'
    llvm-offload-binary foreign.o --image=file=back.cubin,arch=sm_80 >/dev/null
    cmp back.cubin k.cubin
done

# More sections than the ELF header can count.
seq 66000 | sed 's/.*/.section .s&,"a"\n.byte 1/' | as -o many.o
offkit embed many.o k.cubin -o many.o
same "$(images .arch many.o)" sm_80
has "$(llvm-readelf -h many.o)" 'Number of section headers: +0 \(660'

code_object k.hsaco gfx90a
gcc -c "$INPUTS/empty.c" -o plain.o
offkit embed --format bundle plain.o k.hsaco -o bundled.o
eu-elflint --gnu-ld -q bundled.o
clang-offload-bundler -unbundle -type=o -input=bundled.o -output=back -targets=hipv4-amdgcn-amd-amdhsa--gfx90a
cmp back k.hsaco
refuses 'already holds an image for hipv4' offkit embed --format bundle bundled.o k.hsaco -o twice.o
refuses 'already linked' offkit embed program k.cubin -o out.o
refuses 'the host object comes first' offkit embed k.cubin plain.o -o out.o
