// y = 2x + y on a device, for a length that is known only at run time.
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("y[%ld] = %g\0A\00")

func.func @saxpy(%n: index, %x: memref<?xf64>, %y: memref<?xf64>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %map_x = omp.map.info var_ptr(%x : memref<?xf64>, f64) map_clauses(to) capture(ByRef) -> memref<?xf64>
  %map_y = omp.map.info var_ptr(%y : memref<?xf64>, f64) map_clauses(tofrom) capture(ByRef) -> memref<?xf64>
  omp.target host_eval(%zero -> %first, %n -> %end, %one -> %step : index, index, index)
      map_entries(%map_x -> %xs, %map_y -> %ys : memref<?xf64>, memref<?xf64>) {
    omp.teams {
      omp.parallel {
        omp.distribute {
          omp.wsloop {
            omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
              %a = arith.constant 2.0 : f64
              %xi = memref.load %xs[%i] : memref<?xf64>
              %yi = memref.load %ys[%i] : memref<?xf64>
              %product = arith.mulf %a, %xi : f64
              %sum = arith.addf %product, %yi : f64
              memref.store %sum, %ys[%i] : memref<?xf64>
              omp.yield
            }
          } {omp.composite}
        } {omp.composite}
        omp.terminator
      } {omp.composite}
      omp.terminator
    }
    omp.terminator
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = arith.constant 1000 : index
  %x = memref.alloc(%n) : memref<?xf64>
  %y = memref.alloc(%n) : memref<?xf64>
  scf.for %i = %zero to %n step %one {
    %number = arith.index_cast %i : index to i64
    %value = arith.sitofp %number : i64 to f64
    memref.store %value, %x[%i] : memref<?xf64>
    memref.store %value, %y[%i] : memref<?xf64>
  }
  call @saxpy(%n, %x, %y) : (index, memref<?xf64>, memref<?xf64>) -> ()

  %last = arith.subi %n, %one : index
  %position = arith.index_cast %last : index to i64
  %result = memref.load %y[%last] : memref<?xf64>
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %position, %result) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64, f64) -> i32
  memref.dealloc %x : memref<?xf64>
  memref.dealloc %y : memref<?xf64>
  return
}
