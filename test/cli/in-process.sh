#!/usr/bin/env bash
# Registering from memory makes the calls of a wrapped object, from any thread.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need "$LLVM_LIB/libomptarget.so" "$(llvm_prefix 19)/lib/libomptarget.so.19.1" "$CUDA_LIB/libcudart.so" "$HIP_6/lib/libamdhip64.so"
mock_runtime
cc_with_offkit -pthread "$INPUTS/in-process.c" -o in-process
cpu_image k.so "$INPUTS/cpu-kernels.c"
cubin k.cubin 80
code_object k.hsaco gfx90a

for image in k.cubin k.hsaco; do
    offkit wrap $image -o k.o
    cc "$INPUTS/empty.c" k.o "${MOCK[@]}" -o wrapped
    diff <(./wrapped) <(./in-process register $image ./libmock.so)
done

# The runtimes leak on their own account.
export ASAN_OPTIONS=detect_leaks=0
launch='Malloc 4|Memcpy 4 direction=1|LaunchKernel 0 _Z5tallyPi grid=2,3,1 block=64,1,1 shared=16 stream=0|StreamSynchronize stream=0|Memcpy 4 direction=2|Free'
same "$(./in-process launch k.cubin ./libmock.so | grep -vi register | paste -sd'|')" "$launch|InitModule 0|managed 0"
same "$(./in-process launch k.hsaco ./libmock.so | grep -vi register | paste -sd'|')" "$launch|managed 7"

same "$(./in-process count k.so "$LLVM_LIB/libomptarget.so")" counted
same "$(./in-process count k.so "$(llvm_prefix 19)/lib/libomptarget.so.19.1")" counted
./in-process register k.cubin "$CUDA_LIB/libcudart.so"
code_object unmanaged.hsaco gfx90a kernels.hip -DNO_MANAGED
./in-process register unmanaged.hsaco "$HIP_6/lib/libamdhip64.so"

exits 3 ./in-process register k.cubin libnothing.so
has "$(cat out)" 'cannot load the cuda runtime \(libnothing.so: cannot open.*install it'
exits 3 ./in-process register k.hsaco libm.so.6
has "$(cat out)" "hip runtime's library has no __hipRegisterFatBinary"

cached libcuda.so gcc -shared -fPIC "$INPUTS/openmp-driver.c"
cubin bare.cubin 80 bare.cu
export LD_LIBRARY_PATH=$WORK MOCK_SM=86
same "$(./in-process bare bare.cubin "$LLVM_LIB/libomptarget.so")" 'sm_80 1x1 24 42'
exits 3 ./in-process bare bare.cubin "$(llvm_prefix 19)/lib/libomptarget.so.19.1"
has "$(cat out)" 'libomptarget 19 does not load cubins'
