# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

need flang
export LINKER=flang

# The modules that flang leaves behind: host.mlir and device.mlir.
save() {
    flang -fc1 -fopenmp "-fopenmp-targets=$OPENMP_TARGET" -emit-llvm-bc -save-temps=cwd "$@" -o host.bc
    mv ./*-llvmir.mlir host.mlir
    flang -fc1 -fopenmp -fopenmp-is-target-device -fopenmp-host-ir-file-path host.bc -emit-llvm-bc \
        -save-temps=cwd "$@" -o device.bc
    mv ./*-llvmir.mlir device.mlir
}

# Each GPU gets one kernel, from that parent, and no function of the host's.
check_gpus() {
    local gpu
    for gpu in gfx90a sm_80; do
        offkit compile host.mlir --offload-arch $gpu --emit fat -o fat.o
        has "$(images '.kernels[].name' fat.o --kernels)" "^__omp_offloading_[0-9a-f_]*$1_l[0-9]*$"
        offkit compile host.mlir --offload-arch $gpu --emit device-llvm -o device.ll
        same "$(grep '^define' device.ll | grep -v @__omp_offloading || true)" ''
        llc "-mcpu=$gpu" device.ll -o /dev/null
    done
}

save "$INPUTS/mlir-sum.f90"
same "$(both_ways host.mlir)" ' 6; status 0'
check_gpus _QQmain

save "$INPUTS/mlir-collapse.f90"
same "$(both_ways host.mlir one-more)" ' 13888; status 0'
check_gpus fill_

save "$INPUTS/mlir-corners.f90"
same "$(offkit run -O2 host.mlir 2>&1)" ' 65 42 33124'

# Reductions, nesting, tasks and more, alone and as a ready pair.
save -debug-info-kind=standalone "$INPUTS/cpu-runtime.f90"
same "$(OPTIONS=-g both_ways host.mlir)" 'right; status 0'
same "$(offkit run host.mlir --device-module device.mlir)" right
