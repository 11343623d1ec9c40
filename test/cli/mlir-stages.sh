# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

source=$INPUTS/mlir-filter.mlir
right='54301 20 50000 1; status 7'

# Each side's MLIR and LLVM IR is valid, and the MLIR goes back in as a ready pair.
offkit compile "$INPUTS/mlir-loops.mlir" --save-temps kept -o kept.o
for side in host "$OPENMP_TARGET"; do
    mlir-opt "kept.$side.mlir" -o /dev/null
    llvm-as "kept.$side.ll" -o /dev/null
done
same "$(offkit run kept.host.mlir --device-module "kept.$OPENMP_TARGET.mlir" 20 3 11 4 | uniq)" '77 0 462 3'

# The ready module is what runs, whether it has a file of its own or not.
many_regions 2 1 >host.mlir
sed 's/is_target_device = false/is_target_device = true/; s/%more = llvm.mlir.constant(2/%more = llvm.mlir.constant(5/' host.mlir >device.mlir
same "$(both_ways host.mlir)" 'status 0'
same "$(OPTIONS='--device-module device.mlir' both_ways host.mlir)" 'status 1'
cat host.mlir device.mlir >pair.mlir
same "$(both_ways pair.mlir)" 'status 1'
{
    head -n -1 device.mlir
    echo 'llvm.func @_exit(i32) llvm.func @start() { %s = llvm.mlir.constant(9 : i32) : i32'
    echo 'llvm.call @_exit(%s) : (i32) -> () llvm.return }'
    echo 'llvm.mlir.global_ctors ctors = [@start], priorities = [200 : i32], data = [#llvm.zero] }'
} >constructed.mlir
exits 9 offkit run host.mlir --device-module constructed.mlir
sed 's/@f1/@other/' device.mlir >bad.mlir
refuses 'bad.mlir:[0-9]+:3: host.mlir has no such region' offkit compile host.mlir bad.mlir -o x.o
refuses 'give its host module too' offkit compile device.mlir -o x.o
refuses 'second host module' offkit compile host.mlir host.mlir -o x.o

# A fat object waits for `offkit link`.
offkit compile "$source" --emit fat -o fat.o
offkit link fat.o -o linked.o
cc fat.o linked.o "${OPENMP[@]}" -lomp -o program
exits 7 ./program
same "$(cat out); status 7" "$right"

# A ready module names its GPU, under either spelling of AMD's triple.
for triple in amdgcn-amd-amdhsa amdgpu9-amd-amdhsa; do
    sed "1s/$OPENMP_TARGET/$triple/; s/attributes {omp.declare_target/attributes {target_cpu = \"gfx906\", omp.declare_target/" device.mlir >amd.mlir
    offkit compile host.mlir --device-module amd.mlir --emit device-llvm -o amd.ll
    has "$(cat amd.ll)" '"target-cpu"="gfx906"'
done

# For GPUs, with a device runtime that does nothing in place of LLVM's.
need clang ld.lld ptxas
for pair in gfx90a:amdgcn-amd-amdhsa sm_80:nvptx64-nvidia-cuda; do
    gpu=${pair%:*}
    clang "--target=${pair#*:}" -nogpulib -O1 -emit-llvm -c -x c - -o "$gpu.bc" \
        <<<'int __kmpc_target_init(void *a, void *b) { return -1; } void __kmpc_target_deinit(void) {}'
    [ -e "$LLVM_LIB/${pair#*:}" ] ||
        refuses "for $gpu needs LLVM 22's OpenMP device runtime.*--device-library" offkit compile "$source" --offload-arch "$gpu" -o x.o
    offkit compile "$INPUTS/mlir-loops.mlir" --offload-arch "$gpu" --emit device-llvm -o loops.ll
    same "$(grep -c '^define .*_kernel void @__omp_offloading' loops.ll)" 3
    llc "-mcpu=$gpu" loops.ll -o /dev/null
done
export OPTIONS="--offload-arch ${OPENMP_TARGET%%-*},gfx90a,SM80 --device-library gfx90a.bc --device-library sm_80.bc"
same "$(both_ways "$source")" "$right"
same "$(images '.kind, .arch' program.o --arch '[gs][fm]*')" 'amdgpu gfx90a cubin sm_80'
same "$(images '.kernels[].name' program.o --kernels | xargs -n 1 | uniq -c | xargs)" \
    "3 $(offkit compile "$source" --list-regions --json | jq -r '.regions[].name')"
offkit compile "$source" --offload-arch gfx90a --device-library gfx90a.bc --emit image -o bare
same "$(images '.container, .kind' bare)" 'none amdgpu'
lacks "$(llvm-nm bare)" ' (main|host_only|unreached)$'

# Math goes to libm on a CPU, and to the vendor's library on a GPU.
source=$INPUTS/mlir-math.mlir
exits 111 offkit run "$source"
offkit compile "$source" --offload-arch sm_80 --device-library sm_80.bc -o math.o
same "$(offkit compile "$source" --offload-arch gfx90a --emit device-llvm -o - |
    sed -n 's/^declare .*@\(.*\(erf\|exp\).*\)(.*/\1/p' | sort | xargs)" '__ocml_erf_f64 __ocml_exp_f32'

# Code for RISC-V passes floating-point numbers as Linux does there.
offkit compile "$source" --host riscv64-unknown-linux-gnu --emit fat -o riscv.o
has "$(readelf -h riscv.o)" 'double-float ABI'
