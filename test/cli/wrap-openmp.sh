#!/usr/bin/env bash
# A gcc-built image runs on each libomptarget, as an object and as C, from C and C++.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need "$LLVM_LIB/libomptarget.so" "$(llvm_prefix 19)/lib/libomptarget.so.19.1" llvm-offload-binary patchelf
strict=(-O1 -Wall -Wextra -Wpedantic -Werror -I. "-I$ROOT/include")
cpu_image k.so "$INPUTS/cpu-kernels.c" -std=c11 "${strict[@]}"
expected='14000000100.25 42'

offkit wrap k.so -o k.o --header k.h
lacks "$(cat k.h)" not_a_kernel
gcc -std=c11 "${strict[@]}" -c "$INPUTS/cpu-main.c" -o main.o
cc main.o k.o "${OPENMP[@]}" -o program
same "$(./program)" "$expected"
clang++ -std=c++11 "${strict[@]}" -x c++ "$INPUTS/cpu-main.c" -x none k.o "${OPENMP[@]}" -o program-cxx
same "$(./program-cxx)" "$expected"

# LLVM's tools find the image, in the object and in the stripped program.
strip program
for file in k.o program; do
    has "$(llvm-objdump --offloading $file)" 'producer +openmp'
    llvm-offload-binary $file --image=file=back.so,triple="$OPENMP_TARGET" >/dev/null
    cmp k.so back.so
done

offkit wrap k.so --emit=c -o k.c
for compiler in gcc clang; do
    $compiler -std=c99 "${strict[@]}" -fPIC -c k.c -o from-c.o
    cc main.o from-c.o "${OPENMP[@]}" -o program
    same "$(./program)" "$expected"
    has "$(llvm-objdump --offloading program)" 'producer +openmp'
done

old=$(llvm_prefix 19)/lib
for emit in obj c; do
    output=k.${emit%bj}
    offkit wrap k.so --llvm 19 --emit $emit -o "$output"
    cc main.o "$output" "$old/libomptarget.so.19.1" "-Wl,-rpath,$old" -o program-19
    same "$(./program-19)" "$expected"
done

# Images for GPUs that are not here do no harm.
cubin gpu.cubin 80 kernels.cu -Dtable=lookup -Dcounter=hits
code_object gpu.hsaco gfx90a kernels.hip -Dtable=lookup -Dcounter=hits
offkit wrap --runtime openmp gpu.cubin k.so gpu.hsaco -o k.o
cc main.o k.o "${OPENMP[@]}" -o program
same "$(./program)" "$expected"
same "$(images '.runtime + ":" + .kind' program)" 'openmp:cubin openmp:amdgpu openmp:elf'

# The real CUDA plugins, over a mock driver, load the nearest cubin whatever the order given.
cached libcuda.so gcc -shared -fPIC "$INPUTS/openmp-driver.c"
for sm in 80 86; do
    cubin $sm.cubin $sm bare.cu
    # The header as CUDA 12 writes it.
    poke $sm.cubin 7 2 0x0733
    poke $sm.cubin 48 4 $((sm << 16 | 0x500 | sm))
done
program_of() { # RELEASE LIBRARY IMAGE...
    offkit wrap --runtime openmp --llvm "$1" "${@:3}" -o k.o --header k.h
    cc "${strict[@]}" "$INPUTS/bare-main.c" k.o "$2" "-Wl,-rpath,${2%/*}" -o program
}
runs_nearest() {
    program_of "$@"
    same "$(LD_LIBRARY_PATH=$WORK MOCK_SM=89 ./program)" 'sm_86 1x1 24 42 42'
}
runs_nearest "$LLVM_VERSION" "$LLVM_LIB/libomptarget.so" 80.cubin 86.cubin
runs_nearest 19 "$old/libomptarget.so.19.1" 86.cubin 80.cubin
echo 'const void *kernel = k_packed;' >packed.c
exits 1 cc -include k.h -c packed.c
has "$(cat err)" 'k_packed.*as 8 bytes'

# Each release has its own way of passing parameters.
cubin narrow.cubin 80 bare.cu -DNARROW
poke narrow.cubin 7 2 0x0733
poke narrow.cubin 48 4 $((80 << 16 | 0x500 | 80))
unavailable() {
    offkit wrap --runtime openmp --llvm "$1" narrow.cubin -o k.o --header k.h
    grep -o 'k_[a-z_]*\[\] __attribute__((unavailable' k.h | cut -d[ -f1 | sort | xargs
}
same "$(unavailable 21)" 'k_ends_narrow k_packed k_wide'
same "$(unavailable 22)" 'k_packed k_wide'
same "$(unavailable 23)" k_wide

# The plugin judges a cubin by its numbers, and `check` knows what it then takes.
cp 86.cubin 87.cubin
poke 87.cubin 48 4 $((87 << 16 | 0x500 | 87))
for runtime in "$LLVM_VERSION $LLVM_LIB/libomptarget.so" "19 $old/libomptarget.so.19.1"; do
    # shellcheck disable=SC2086
    program_of $runtime 86.cubin 87.cubin
    has "$(LD_LIBRARY_PATH=$WORK MOCK_SM=89 ./program)" '^sm_87 '
    exits 1 offkit check --gpu sm_89 program
    has "$(xargs <out)" 'libomptarget takes sm_87, which does not run there, over sm_86'
    exits 0 offkit check --gpu sm_86,sm_87 program
done
cubin new.cubin 80 bare.cu
offkit wrap --runtime openmp --llvm 19 --entries host new.cubin -o k.o
cc "$INPUTS/empty.c" k.o "$old/libomptarget.so.19.1" -o program
exits 1 offkit check --gpu sm_80 program
has "$(xargs <out)" 'libomptarget 19 does not load cubins of ELF ABI 8'
# The number of a build between releases, such as ROCm's, says nothing of its rules.
patchelf --replace-needed libomptarget.so.19.1 libomptarget.so.19.0git program
exits 0 offkit check --gpu sm_80 program
