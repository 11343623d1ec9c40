// A whole program in the gpu dialect. It exits with 0 if the device filled and squared an array.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %seed = arith.constant 1000 : i32
  %host = memref.alloc() : memref<64xi32>
  %device = gpu.alloc () : memref<64xi32>
  gpu.memset %device, %seed : memref<64xi32>, i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %old = memref.load %device[%tx] : memref<64xi32>
    %number = arith.index_cast %tx : index to i32
    %new = arith.addi %old, %number : i32
    memref.store %new, %device[%tx] : memref<64xi32>
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c64, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.load %device[%bx] : memref<64xi32>
    %new = arith.muli %old, %old : i32
    memref.store %new, %device[%bx] : memref<64xi32>
    gpu.terminator
  }
  gpu.memcpy %host, %device : memref<64xi32>, memref<64xi32>
  gpu.dealloc %device : memref<64xi32>
  %last = memref.load %host[%c63] : memref<64xi32>
  %expected = arith.constant 1129969 : i32
  %is_wrong = arith.cmpi ne, %last, %expected : i32
  %status = arith.extui %is_wrong : i1 to i32
  return %status : i32
}
