# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

# Constructors, arguments, libraries, exit handlers and the status are as in a linked program.
echo 'int twice(int x) { return 2 * x; }' >twice.c
cc -fPIC -c twice.c
ar rc libtwice.a twice.o
cat >a.mlir <<'END'
llvm.func @puts(!llvm.ptr) -> i32
llvm.func @twice(i32) -> i32
llvm.mlir.global private constant @text("first\00last\00")
llvm.func internal @first() {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  llvm.call @puts(%text) : (!llvm.ptr) -> i32
  llvm.return
}
llvm.func internal @last() {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %word = llvm.getelementptr %text[6] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.call @puts(%word) : (!llvm.ptr) -> i32
  llvm.return
}
llvm.mlir.global_ctors ctors = [@first], priorities = [200 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@last], priorities = [200 : i32], data = [#llvm.zero]
llvm.func @main(%count: i32, %words: !llvm.ptr) -> i32 {
  %slot = llvm.getelementptr %words[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %word = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  llvm.call @puts(%word) : (!llvm.ptr) -> i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %x = llvm.alloca %one x !llvm.struct<(i32, i64)> : (i32) -> !llvm.ptr
  %last = llvm.getelementptr %x[0, 1, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, array<1 x i64>)>
  %top = llvm.getelementptr %last[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %count, %top : i32, !llvm.ptr
  // The last four bytes arrive only if the struct's size allows for its padding.
  %map = omp.map.info var_ptr(%x : !llvm.ptr, !llvm.struct<(i32, i64)>) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%map -> %p : !llvm.ptr) {
    %at = llvm.getelementptr %p[3] : (!llvm.ptr) -> !llvm.ptr, i32
    %old = llvm.load %at : !llvm.ptr -> i32
    %new = llvm.call @twice(%old) : (i32) -> i32
    llvm.store %new, %at : i32, !llvm.ptr
    omp.terminator
  }
  %half = llvm.load %top : !llvm.ptr -> i32
  %status = llvm.call @twice(%half) : (i32) -> i32
  llvm.return %status : i32
}
END
same "$(LINKER='cc twice.o' OPTIONS='-L. -ltwice' both_ways a.mlir -x b)" 'first; -x; last; status 12'
exits 2 offkit run a.mlir
has "$(cat err)" "undefined device symbol 'twice'"

# Mapping needs a device even where there is no region.
cat >data.mlir <<'END'
llvm.func @main(%count: i32, %words: !llvm.ptr) {
  %map = omp.map.info var_ptr(%words : !llvm.ptr, i64) map_clauses(to) capture(ByRef) -> !llvm.ptr
  omp.target_enter_data map_entries(%map : !llvm.ptr)
  llvm.return
}
END
same "$(both_ways data.mlir)" 'status 0'

# The library does the same from memory, and prints nothing.
cc_with_offkit "$INPUTS/mlir-api.c" -o api
many_regions 1 1 | exits 0 ./api
same "$(cat out err)" '__omp_offloading_1_2_p_l3 given:16:3 ELF 0'
