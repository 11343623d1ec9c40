# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

# Every iteration runs once and on several threads, whatever the bounds: ROWS STEP COLUMNS THREADS.
thrice() {
    echo "$1; $1; $1; status 0"
}
same "$(both_ways "$INPUTS/mlir-loops.mlir" 20 3 11 4)" "$(thrice '77 0 462 3')"
for case in '32 1 31 3:992 0 15872 2' '0 1 9 4:0 0 0 0' '5 2 0 4:0 0 0 0' '1 9 1 4:1 0 1 0'; do
    # shellcheck disable=SC2086
    same "$(timeout 60 ./program ${case%:*} | uniq)" "${case#*:}"
done
same "$(OPTIONS=-O2 both_ways "$INPUTS/mlir-loops.mlir" 20 3 11 4)" "$(thrice '77 0 462 3')"

# The example, on the device and then with none.
same "$(both_ways "$ROOT/docs/examples/mlir/saxpy.mlir")" 'y[999] = 2997; status 0'
same "$(OMP_TARGET_OFFLOAD=disabled ./program)" 'y[999] = 2997'
same "$(bash "$ROOT/docs/examples/mlir/run.sh" example | grep -cxF 'y[999] = 2997')" 2
