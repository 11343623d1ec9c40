// Functions and variables of every marking. It prints what the region and then the host see.
#any = #omp.declaretarget<device_type = (any), capture_clause = (to)>
#link = #omp.declaretarget<device_type = (any), capture_clause = (link)>
#host = #omp.declaretarget<device_type = (host), capture_clause = (to)>
#nohost = #omp.declaretarget<device_type = (nohost), capture_clause = (to)>

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @omp_is_initial_device() -> i32
llvm.mlir.global private constant @format("%d %d %d %d\0A\00")

llvm.mlir.global external @shared(1 : i32) {omp.declare_target = #any} : i32
llvm.mlir.global internal @local(2 : i32) {omp.declare_target = #any} : i32
llvm.mlir.global external @linked(3 : i32) {omp.declare_target = #link} : i32
llvm.mlir.global external @mapped(4 : i32) : i32
llvm.mlir.global internal constant @table(dense<[10, 50000]> : tensor<2xi32>) : !llvm.array<2 x i32>
llvm.mlir.global external @unreached_variable(5 : i32) : i32

func.func @both_sides() attributes {omp.declare_target = #any} {
  return
}

func.func @unreached() {
  return
}

// Reached only through another function.
func.func @reached() -> i32 {
  %table = llvm.mlir.addressof @table : !llvm.ptr
  %second = llvm.getelementptr %table[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %value = llvm.load %second : !llvm.ptr -> i32
  return %value : i32
}

func.func @device_only() -> i32 attributes {omp.declare_target = #nohost} {
  %local = llvm.mlir.addressof @local : !llvm.ptr
  %linked = llvm.mlir.addressof @linked : !llvm.ptr
  %a = llvm.load %local : !llvm.ptr -> i32
  %b = llvm.load %linked : !llvm.ptr -> i32
  %c = call @reached() : () -> i32
  %ab = arith.addi %a, %b : i32
  %abc = arith.addi %ab, %c : i32
  llvm.store %c, %linked : i32, !llvm.ptr
  return %abc : i32
}

func.func @host_only(%sum: !llvm.ptr) attributes {omp.declare_target = #host} {
  %shared = llvm.mlir.addressof @shared : !llvm.ptr
  %linked = llvm.mlir.addressof @linked : !llvm.ptr
  %mapped = llvm.mlir.addressof @mapped : !llvm.ptr
  %0 = omp.map.info var_ptr(%sum : !llvm.ptr, i32) map_clauses(from) capture(ByRef) -> !llvm.ptr
  %1 = omp.map.info var_ptr(%shared : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  %2 = omp.map.info var_ptr(%linked : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  %3 = omp.map.info var_ptr(%mapped : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%1 -> %its_shared, %2 -> %its_linked, %0 -> %its_sum, %3 -> %its_mapped
                         : !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) {
    %a = func.call @device_only() : () -> i32 // CALL
    %b = llvm.load %its_shared : !llvm.ptr -> i32
    %ab = arith.addi %a, %b : i32
    llvm.store %ab, %its_sum : i32, !llvm.ptr
    llvm.store %a, %its_shared : i32, !llvm.ptr
    %by_name = llvm.mlir.addressof @mapped : !llvm.ptr
    llvm.store %b, %by_name : i32, !llvm.ptr
    omp.terminator
  }
  return
}

func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %sum = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %shared = llvm.mlir.addressof @shared : !llvm.ptr
  %local = llvm.mlir.addressof @local : !llvm.ptr
  %linked = llvm.mlir.addressof @linked : !llvm.ptr
  %mapped = llvm.mlir.addressof @mapped : !llvm.ptr
  %c20 = arith.constant 20 : i32
  %c300 = arith.constant 300 : i32
  %c4000 = arith.constant 4000 : i32
  llvm.store %c20, %shared : i32, !llvm.ptr
  llvm.store %c300, %local : i32, !llvm.ptr
  llvm.store %c4000, %linked : i32, !llvm.ptr
  %update = omp.map.info var_ptr(%local : !llvm.ptr, i32) map_clauses(to) capture(ByRef) -> !llvm.ptr
  omp.target_update map_entries(%update : !llvm.ptr)
  call @host_only(%sum) : (!llvm.ptr) -> () // HOST
  %a = llvm.load %sum : !llvm.ptr -> i32
  %b = llvm.load %shared : !llvm.ptr -> i32
  %c = llvm.load %linked : !llvm.ptr -> i32
  %d = llvm.load %mapped : !llvm.ptr -> i32
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %a, %b, %c, %d) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, i32, i32, i32) -> i32
  %status = arith.constant 7 : i32
  return %status : i32
}
