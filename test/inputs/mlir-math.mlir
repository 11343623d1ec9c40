// For argc = 1 the status is 111: 3^4 + 100 erf(1) - exp(4), each rounded down.
func.func @main(%argc: i32, %argv: !llvm.ptr) -> i32 {
  %cell = memref.alloca() : memref<i32>
  memref.store %argc, %cell[] : memref<i32>
  %map = omp.map.info var_ptr(%cell : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32>
  omp.target map_entries(%map -> %c : memref<i32>) {
    %one = memref.load %c[] : memref<i32>
    %three = arith.constant 3 : i32
    %hundred = arith.constant 100.0 : f64
    %four = arith.addi %one, %three : i32
    %power = math.ipowi %three, %four : i32
    %x = arith.sitofp %one : i32 to f64
    %erf = math.erf %x : f64
    %scaled = arith.mulf %erf, %hundred : f64
    %y = arith.sitofp %four : i32 to f32
    %exp = math.exp %y : f32
    %a = arith.fptosi %scaled : f64 to i32
    %b = arith.fptosi %exp : f32 to i32
    %sum = arith.addi %power, %a : i32
    %status = arith.subi %sum, %b : i32
    // By way of a stack that grows at run time.
    %size = arith.index_cast %four : i32 to index
    %index = arith.index_cast %one : i32 to index
    memref.alloca_scope {
      %stack = memref.alloca(%size) : memref<?xi32>
      memref.store %status, %stack[%index] : memref<?xi32>
      %again = arith.divui %size, %size : index
      %back = memref.load %stack[%again] : memref<?xi32>
      memref.store %back, %c[] : memref<i32>
    }
    omp.terminator
  }
  %result = memref.load %cell[] : memref<i32>
  return %result : i32
}
