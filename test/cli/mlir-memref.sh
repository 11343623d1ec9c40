# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

# A map of a memref moves its elements, as the clause says. The status is 100 + 20 + 3.
cat >a.mlir <<'END'
!grid = memref<?x3x?xi32>
memref.global "private" @named : memref<2xi32> = dense<[0, 9]>
memref.global @declared : memref<i32> = dense<9> {omp.declare_target = #omp.declaretarget<device_type = (any), capture_clause = (to)>}
func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %hundred = arith.constant 100 : i32
  %twenty = arith.constant 20 : i32
  %grid = memref.alloc(%c2, %c5) : !grid
  %named = memref.get_global @named : memref<2xi32>
  %declared = memref.get_global @declared : memref<i32>
  memref.store %hundred, %grid[%c1, %c2, %c4] : !grid
  memref.store %twenty, %declared[] : memref<i32>
  %in = omp.map.info var_ptr(%grid : !grid, i32) map_clauses(to) capture(ByRef) -> !grid
  %out = omp.map.info var_ptr(%named : memref<2xi32>, i32) map_clauses(from) capture(ByRef) -> memref<2xi32>
  %update = omp.map.info var_ptr(%declared : memref<i32>, i32) map_clauses(to) capture(ByRef) -> memref<i32>
  omp.target_update map_entries(%update : memref<i32>)
  omp.target_data map_entries(%in : !grid) {
    memref.store %twenty, %grid[%c1, %c2, %c4] : !grid
    omp.target map_entries(%in -> %g, %out -> %unused : !grid, memref<2xi32>) {
      %i = arith.constant 1 : index
      %j = arith.constant 2 : index
      %three = arith.constant 3 : i32
      %size = memref.dim %g, %j : !grid
      %k = arith.subi %size, %i : index
      %a = memref.load %g[%i, %j, %k] : !grid
      %d = memref.get_global @declared : memref<i32>
      %b = memref.load %d[] : memref<i32>
      %ab = arith.addi %a, %b : i32
      %sum = arith.addi %ab, %three : i32
      %by_name = memref.get_global @named : memref<2xi32>
      memref.store %sum, %by_name[%i] : memref<2xi32>
      omp.terminator
    }
    omp.terminator
  }
  %status = memref.load %named[%c1] : memref<2xi32>
  return %status : i32
}
END
same "$(both_ways a.mlir)" 'status 123'
offkit compile a.mlir --offload-arch gfx90a --emit device-llvm -o - | llc -mcpu=gfx90a -o /dev/null

# Bounds may be of any width and give an extent, and elements may be less than a byte.
cat >part.mlir <<'END'
func.func @main() -> i1 {
  %first = arith.constant 2 : i32
  %count = arith.constant 3 : i32
  %last = arith.constant 4 : index
  %true = arith.constant true
  %false = arith.constant false
  %bits = memref.alloca() : memref<8xi1>
  memref.store %false, %bits[%last] : memref<8xi1>
  %part = omp.map.bounds lower_bound(%first : i32) extent(%count : i32)
  %map = omp.map.info var_ptr(%bits : memref<8xi1>, i1) map_clauses(tofrom) capture(ByRef) bounds(%part) -> memref<8xi1>
  omp.target_data map_entries(%map : memref<8xi1>) {
    memref.store %true, %bits[%last] : memref<8xi1>
    omp.terminator
  }
  %kept = memref.load %bits[%last] : memref<8xi1>
  return %kept : i1
}
END
offkit run part.mlir

cat >strided.mlir <<'END'
!view = memref<4xi32, strided<[2]>>
func.func @f(%view: !view) {
  %map = omp.map.info var_ptr(%view : !view, i32) map_clauses(from) capture(ByRef) -> !view
  omp.target_exit_data map_entries(%map : !view)
  return
}
END
refuses 'strided.mlir:3:10: only a ranked memref with the default layout' offkit compile strided.mlir -o x.o
