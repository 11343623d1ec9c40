# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# Clang 19's command lines and entries, and for GPUs the same images as its own wrapper makes.
need_module
need "$CLANG_19" "$DEVICE_RTL" "$(llvm_prefix 19)/bin/ld.lld" ptxas nvlink
export COMPILER=$CLANG_19
runtimes=("-L$(llvm_prefix 19)/lib" -l:libomptarget.so.19.1 -l:libomp.so.5 "-Wl,-rpath,$(llvm_prefix 19)/lib")

library
part main
"$CLANG_19" "$OURS" --offload-link -fuse-ld=lld main.o libparts.a "${runtimes[@]}" -o program
same "$(./program)" 1035
COMPILER=clang part main
refuses 'main.o is from LLVM 21 or later and libparts.a\(.*\) from 19' offkit link main.o libparts.a -o none.o

gpus=(-fopenmp '--offload-arch=gfx90a,sm_80' -foffload-lto -nogpulib -nogpuinc -Wno-unknown-cuda-version)
library "${gpus[@]}"
part main "${gpus[@]}"
link=("$CLANG_19" -O2 --offload-link -fuse-ld=lld main.o sum.o scale.o offset.o "${runtimes[@]}")
"${link[@]}" "$DEVICE_RTL/libomptarget.devicertl.a" -o stock
"${link[@]}" "$DEVICE_RTL/libomptarget.devicertl.a" "$OURS" -o ours
# Private constants and shared memory are the optimiser's to name and to drop.
public() { symbols_of "$1" | grep -Ev ' variable (.*[$]|__unnamed|_ZN4ompx|_ZL|IsSPMD|_ZN12_GLOBAL)'; }
same "$(public ours)" "$(public stock)"
same "$(public ours | grep -c ' kernel ')" 4
offkit check ours

# One registration, with both images and the same entries.
cached spy.so gcc -shared -fPIC -DOLD_ENTRIES "$INPUTS/spy-openmp.c"
trace() { OMP_TARGET_OFFLOAD=disabled LD_PRELOAD=./spy.so "./$1" | sed '/^Image/s/ size=[0-9]*//'; }
same "$(trace ours)" "$(trace stock)"
same "$(trace ours | grep -c '^RegisterFatBinary') $(trace ours | grep -c '^Image')" '1 2'
has "$(trace ours)" '^RegisterVar 0 @ factor size=4'

# The runtime is found in a library folder, and its flags can be set.
offkit link main.o libparts.a "-L$DEVICE_RTL" --rtl-flags debug-kind=3,assume_no_thread_state -o device.o
same "$(images '.runtime_flags | tojson' device.o --kernels)" \
    '{"debug_kind":3,"assume_no_thread_state":1} {"debug_kind":3,"assume_no_thread_state":1}'
refuses "gfx90a: undefined device symbols '__kmpc_.*OpenMP device runtime with -L" \
    offkit link --no-default-libraries main.o libparts.a -o none.o
refuses 'from 0 to 1' offkit link main.o --rtl-flags assume_no_thread_state=2 -o none.o

"${link[@]}" "$OURS" "-L$DEVICE_RTL" -Wl,--embed-bitcode -o jit
same "$(images .kind jit)" 'bitcode bitcode'
