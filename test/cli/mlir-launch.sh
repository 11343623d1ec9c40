# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

need ptxas ld.lld "$CUDA_HOME/include/cuda_runtime_api.h"
cc -shared -fPIC "$INPUTS/mock-runtime.c" -o libmock.so
cc -shared -fPIC "-I$CUDA_HOME/include" "$INPUTS/mlir-mock.c" -Wl,--no-as-needed "$PWD/libmock.so" -o libfront.so
source=$INPUTS/mlir-launch.mlir

trace() { # FILE OPTION...
    offkit compile "$@" -o program.o
    cc program.o "$PWD/libfront.so" "$PWD/libmock.so" -o program
    ./program | grep -E '^(RegisterFunction|Launch|Arguments|Cluster|Stream|Memcpy|Malloc|Free)' |
        sed 's/^\(RegisterFunction .\) @. \([^ ]*\).*/\1 \2/' | xargs -d '\n' printf '%s; ' || true
}
launch='LaunchKernel 0 main_kernel grid=1,2,3 block=4,5,6 shared=128 stream=0; StreamSynchronize stream=0; $'

has "$(trace "$source")" "RegisterFunction 0 never_launched; .*Arguments 42 \(nil\); $launch"
same "$(images '.runtime, .arch' program.o)" 'cuda sm_80 cuda sm_90'
lacks "$(nm -u program.o)" mgpu
has "$(offkit run "$source" -l ./libfront.so | xargs -d '\n' printf '%s; ')" "Arguments 42 \(nil\); $launch"
has "$(trace "$source" --runtime hip)" "$launch"
same "$(images '.runtime, .arch' program.o)" 'hip gfx90a'
has "$(nm -u program.o)" hipLaunchKernel
offkit compile "$source" --offload-arch gfx1100 --emit image -o kernels.hsaco
same "$(images '.container, .arch' kernels.hsaco)" 'none gfx1100'
refuses 'two vendors' offkit compile "$source" --offload-arch sm_80,gfx90a -o x.o

sed 's/ blocks in / clusters in (%c1, %c2, %c1)&/' "$source" >cluster.mlir
has "$(trace cluster.mlir --offload-arch sm_90)" "Cluster 1,2,1; Arguments 42 \(nil\); $launch"
refuses 'cluster.mlir:[0-9]+:5: HIP cannot launch clusters' offkit compile cluster.mlir --runtime hip -o x.o

# An asynchronous launch goes on its token's stream.
sed 's/gpu.launch_func /%start = gpu.wait async\n%end = &async [%start] /; s/^    return/gpu.wait [%end]\n&/' "$source" >async.mlir
has "$(trace async.mlir --offload-arch sm_80)" 'shared=128 stream=1; StreamSynchronize stream=1; $'

# A kernel's math and assertions are lowered for its GPU, and not as the host's.
sed 's/^ *gpu.return/%x = arith.constant 2.0 : f32\n%y = math.sqrt %x : f32\n%ok = arith.cmpf ogt, %x, %y : f32\ncf.assert %ok, "no"\n&/' "$source" >math.mlir
offkit compile math.mlir --offload-arch sm_80 -o math.o
has "$(offkit compile math.mlir --offload-arch sm_80 --emit device-llvm -o -)" 'call .*@__assertfail'

# Two outlined kernels of the same name, between the calls for memory.
wait='StreamSynchronize stream=1'
same "$(trace "$INPUTS/mlir-memory.mlir" --offload-arch sm_80)" "$(printf '%s; ' \
    'RegisterFunction 0 main_kernel' 'RegisterFunction 1 main_kernel' 'Malloc 256' "$wait" "$wait" \
    'LaunchKernel 0 main_kernel grid=1,1,1 block=64,1,1 shared=0 stream=0' "${wait%1}0" \
    'LaunchKernel 1 main_kernel grid=64,1,1 block=1,1,1 shared=0 stream=0' "${wait%1}0" \
    'MemcpyAsync 256 last=1000' "$wait" Free "$wait")"

# The real runtimes have every function, and a failure stops the program.
need "$CUDA_LIB/libcudart.so" "$SYSTEM_LIB/libamdhip64.so.5"
cc program.o "-L$CUDA_LIB" "-Wl,-rpath,$CUDA_LIB" -lcudart -o real
CUDA_VISIBLE_DEVICES='' exits 1 ./real
has "$(cat err)" '^gpu\.[a-z]* failed with error [0-9]+$'
offkit compile "$INPUTS/mlir-memory.mlir" --offload-arch gfx90a -o program.o
cc program.o "$SYSTEM_LIB/libamdhip64.so.5" -o real
