// A launch with a different number in every place.
module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target<chip = "sm_80">, #nvvm.target<chip = "sm_90">, #rocdl.target<chip = "gfx90a">] {
    gpu.func @main_kernel(%value: i32, %out: !llvm.ptr) kernel {
      %thread = gpu.thread_id x
      %index = arith.index_cast %thread : index to i32
      %slot = llvm.getelementptr %out[%index] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %value, %slot : i32, !llvm.ptr
      gpu.return
    }
    gpu.func @never_launched() kernel {
      gpu.return
    }
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %shared = arith.constant 128 : i32
    %value = arith.constant 42 : i32
    %out = llvm.mlir.zero : !llvm.ptr
    gpu.launch_func @kernels::@main_kernel blocks in (%c1, %c2, %c3) threads in (%c4, %c5, %c6)
        dynamic_shared_memory_size %shared args(%value : i32, %out : !llvm.ptr)
    return
  }
}
