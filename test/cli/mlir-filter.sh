# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

source=$INPUTS/mlir-filter.mlir

# The region sees the device's `shared`, the updated `local` and the mapped `linked`.
same "$(both_ways "$source")" '54301 20 50000 1; status 7'
defined() {
    sed -n 's/^define .*@\([a-z_]*\)(.*/\1/p; s/^@\([a-z_]*\) = .*\(global\|constant\) .*/\1/p' "$1" |
        grep -v '^__\|_ref_ptr$' | sort | xargs
}
offkit compile "$source" --emit host-llvm -o host.ll
same "$(defined host.ll)" 'both_sides format host_only linked main mapped reached shared table unreached unreached_variable'
for target in "$OPENMP_TARGET" gfx90a sm_80; do
    offkit compile "$source" --offload-arch "$target" --emit device-llvm -o device.ll
    same "$(defined device.ll)" 'both_sides device_only linked reached shared table'
    # Nothing else was ever there.
    offkit compile "$source" --offload-arch "$target" --emit device-mlir -o device.mlir
    lacks "$(cat device.mlir)" '@(main|host_only|unreached|printf)'
done

# With no device the host runs the region, up to the call that it cannot make.
OMP_TARGET_OFFLOAD=disabled exits 134 ./program 2>/dev/null
has "$(cat err)" "'device_only' is nohost"

# Under unified memory the two sides share every variable.
same "$(OPTIONS='--requires unified_shared_memory' both_ways "$source")" '54320 54300 50000 20; status 7'

line_of() {
    grep -n "$1" "$source" | cut -d: -f1
}
sed '/CALL/s/.*/func.call @host_only(%its_sum) : (!llvm.ptr) -> ()\n&/' "$source" >bad.mlir
refuses "bad.mlir:$(line_of CALL):1: 'host_only' is declared for the host only" offkit compile bad.mlir -o bad.o
sed '/@reached() ->/s/{/attributes {omp.declare_target = #host} {/' "$source" >bad.mlir
refuses "bad.mlir:$(line_of 'call @reached'):8: 'reached' is declared for the host only" offkit run bad.mlir
sed '/HOST/s/.*/call @device_only() : () -> i32/' "$source" >bad.mlir
refuses "bad.mlir:$(line_of HOST):1: 'device_only' is nohost" offkit compile bad.mlir -o bad.o
