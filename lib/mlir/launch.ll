; What host code from the gpu dialect calls, written on CUDA's runtime API. For HIP, the prefix of
; the names is replaced. A program gets private copies of the functions that it uses.

@failure = private constant [25 x i8] c"%s failed with error %d\0A\00"
@launching = private constant [16 x i8] c"gpu.launch_func\00"
@waiting = private constant [9 x i8] c"gpu.wait\00"
@allocating = private constant [10 x i8] c"gpu.alloc\00"
@freeing = private constant [12 x i8] c"gpu.dealloc\00"
@copying = private constant [11 x i8] c"gpu.memcpy\00"
@filling = private constant [11 x i8] c"gpu.memset\00"
@registering = private constant [18 x i8] c"gpu.host_register\00"
@choosing = private constant [23 x i8] c"gpu.set_default_device\00"

declare i32 @dprintf(i32, ptr, ...)
declare void @exit(i32)

; A dim3 goes in two registers on every 64-bit host: x and y, then z.
declare i32 @cudaLaunchKernel(ptr, i64, i32, i64, i32, ptr, i64, ptr)
declare i32 @cudaLaunchKernelExC(ptr, ptr, ptr)
declare i32 @cudaStreamCreate(ptr)
declare i32 @cudaStreamDestroy(ptr)
declare i32 @cudaStreamSynchronize(ptr)
declare i32 @cudaStreamWaitEvent(ptr, ptr, i32)
declare i32 @cudaEventCreateWithFlags(ptr, i32)
declare i32 @cudaEventDestroy(ptr)
declare i32 @cudaEventSynchronize(ptr)
declare i32 @cudaEventRecord(ptr, ptr)
declare i32 @cudaMalloc(ptr, i64)
declare i32 @cudaMallocManaged(ptr, i64, i32)
declare i32 @cudaFree(ptr)
declare i32 @cudaMemcpyAsync(ptr, ptr, i64, i32, ptr)
declare i32 @cudaMemset2DAsync(ptr, i64, i32, i64, i64, ptr)
declare i32 @cudaHostRegister(ptr, i64, i32)
declare i32 @cudaHostUnregister(ptr)
declare i32 @cudaSetDevice(i32)

; The operations have no way to report an error, and going on would give wrong results.
define internal void @check(ptr %what, i32 %error) {
  %failed = icmp ne i32 %error, 0
  br i1 %failed, label %stop, label %done
stop:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @failure, ptr %what, i32 %error)
  call void @exit(i32 1)
  unreachable
done:
  ret void
}

define internal i64 @pair(i32 %x, i32 %y) {
  %half = insertelement <2 x i32> poison, i32 %x, i32 0
  %both = insertelement <2 x i32> %half, i32 %y, i32 1
  %bits = bitcast <2 x i32> %both to i64
  ret i64 %bits
}

define linkonce_odr void @offkit.launch(ptr %kernel, ptr %arguments, ptr %stream, i32 %shared,
    i32 %gx, i32 %gy, i32 %gz, i32 %bx, i32 %by, i32 %bz) {
  %grid = call i64 @pair(i32 %gx, i32 %gy)
  %block = call i64 @pair(i32 %bx, i32 %by)
  %bytes = zext i32 %shared to i64
  %error = call i32 @cudaLaunchKernel(ptr %kernel, i64 %grid, i32 %gz, i64 %block, i32 %bz,
                                      ptr %arguments, i64 %bytes, ptr %stream)
  call void @check(ptr @launching, i32 %error)
  ret void
}

; The launch configuration, and a launch attribute of kind 4: the size of a cluster.
%configuration = type { i32, i32, i32, i32, i32, i32, i64, ptr, ptr, i32 }
%attribute = type { i32, i32, i32, i32, i32, [13 x i32] }

define linkonce_odr void @offkit.launch_clusters(ptr %kernel, ptr %arguments, ptr %stream,
    i32 %shared, i32 %gx, i32 %gy, i32 %gz, i32 %bx, i32 %by, i32 %bz, i32 %cx, i32 %cy, i32 %cz) {
  %cluster = alloca %attribute, align 8
  %launch = alloca %configuration
  %a0 = insertvalue %attribute zeroinitializer, i32 4, 0
  %a1 = insertvalue %attribute %a0, i32 %cx, 2
  %a2 = insertvalue %attribute %a1, i32 %cy, 3
  %a3 = insertvalue %attribute %a2, i32 %cz, 4
  store %attribute %a3, ptr %cluster
  %bytes = zext i32 %shared to i64
  %c0 = insertvalue %configuration poison, i32 %gx, 0
  %c1 = insertvalue %configuration %c0, i32 %gy, 1
  %c2 = insertvalue %configuration %c1, i32 %gz, 2
  %c3 = insertvalue %configuration %c2, i32 %bx, 3
  %c4 = insertvalue %configuration %c3, i32 %by, 4
  %c5 = insertvalue %configuration %c4, i32 %bz, 5
  %c6 = insertvalue %configuration %c5, i64 %bytes, 6
  %c7 = insertvalue %configuration %c6, ptr %stream, 7
  %c8 = insertvalue %configuration %c7, ptr %cluster, 8
  %c9 = insertvalue %configuration %c8, i32 1, 9
  store %configuration %c9, ptr %launch
  %error = call i32 @cudaLaunchKernelExC(ptr %launch, ptr %kernel, ptr %arguments)
  call void @check(ptr @launching, i32 %error)
  ret void
}

define linkonce_odr ptr @mgpuStreamCreate() {
  %slot = alloca ptr
  %error = call i32 @cudaStreamCreate(ptr %slot)
  call void @check(ptr @waiting, i32 %error)
  %stream = load ptr, ptr %slot
  ret ptr %stream
}

define linkonce_odr void @mgpuStreamDestroy(ptr %stream) {
  %error = call i32 @cudaStreamDestroy(ptr %stream)
  call void @check(ptr @waiting, i32 %error)
  ret void
}

define linkonce_odr void @mgpuStreamSynchronize(ptr %stream) {
  %error = call i32 @cudaStreamSynchronize(ptr %stream)
  call void @check(ptr @waiting, i32 %error)
  ret void
}

define linkonce_odr void @mgpuStreamWaitEvent(ptr %stream, ptr %event) {
  %error = call i32 @cudaStreamWaitEvent(ptr %stream, ptr %event, i32 0)
  call void @check(ptr @waiting, i32 %error)
  ret void
}

; Flag 2 turns timing off.
define linkonce_odr ptr @mgpuEventCreate() {
  %slot = alloca ptr
  %error = call i32 @cudaEventCreateWithFlags(ptr %slot, i32 2)
  call void @check(ptr @waiting, i32 %error)
  %event = load ptr, ptr %slot
  ret ptr %event
}

define linkonce_odr void @mgpuEventDestroy(ptr %event) {
  %error = call i32 @cudaEventDestroy(ptr %event)
  call void @check(ptr @waiting, i32 %error)
  ret void
}

define linkonce_odr void @mgpuEventSynchronize(ptr %event) {
  %error = call i32 @cudaEventSynchronize(ptr %event)
  call void @check(ptr @waiting, i32 %error)
  ret void
}

define linkonce_odr void @mgpuEventRecord(ptr %event, ptr %stream) {
  %error = call i32 @cudaEventRecord(ptr %event, ptr %stream)
  call void @check(ptr @waiting, i32 %error)
  ret void
}

; Flag 1 makes managed memory visible to every stream.
define linkonce_odr ptr @mgpuMemAlloc(i64 %bytes, ptr %stream, i8 %host_shared) {
  %slot = alloca ptr
  %is_shared = icmp ne i8 %host_shared, 0
  br i1 %is_shared, label %managed, label %plain
managed:
  %managed_error = call i32 @cudaMallocManaged(ptr %slot, i64 %bytes, i32 1)
  br label %done
plain:
  %plain_error = call i32 @cudaMalloc(ptr %slot, i64 %bytes)
  br label %done
done:
  %error = phi i32 [%managed_error, %managed], [%plain_error, %plain]
  call void @check(ptr @allocating, i32 %error)
  %memory = load ptr, ptr %slot
  ret ptr %memory
}

define linkonce_odr void @mgpuMemFree(ptr %memory, ptr %stream) {
  %error = call i32 @cudaFree(ptr %memory)
  call void @check(ptr @freeing, i32 %error)
  ret void
}

; Direction 4 lets the runtime tell from the addresses.
define linkonce_odr void @mgpuMemcpy(ptr %to, ptr %from, i64 %bytes, ptr %stream) {
  %error = call i32 @cudaMemcpyAsync(ptr %to, ptr %from, i64 %bytes, i32 4, ptr %stream)
  call void @check(ptr @copying, i32 %error)
  ret void
}

; The runtime fills only with bytes, so each byte of an element is a column of its own.
define internal void @fill(ptr %to, ptr %value, i64 %width, i64 %count, ptr %stream) {
start:
  br label %column
column:
  %i = phi i64 [0, %start], [%next, %column]
  %source = getelementptr i8, ptr %value, i64 %i
  %byte = load i8, ptr %source
  %wide = zext i8 %byte to i32
  %top = getelementptr i8, ptr %to, i64 %i
  %error = call i32 @cudaMemset2DAsync(ptr %top, i64 %width, i32 %wide, i64 1, i64 %count, ptr %stream)
  call void @check(ptr @filling, i32 %error)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %width
  br i1 %more, label %column, label %done
done:
  ret void
}

define linkonce_odr void @mgpuMemset16(ptr %to, i16 %value, i64 %count, ptr %stream) {
  %slot = alloca i16
  store i16 %value, ptr %slot
  call void @fill(ptr %to, ptr %slot, i64 2, i64 %count, ptr %stream)
  ret void
}

define linkonce_odr void @mgpuMemset32(ptr %to, i32 %value, i64 %count, ptr %stream) {
  %slot = alloca i32
  store i32 %value, ptr %slot
  call void @fill(ptr %to, ptr %slot, i64 4, i64 %count, ptr %stream)
  ret void
}

; A memref's descriptor: allocated, aligned, offset, then the sizes and the strides.
%memref = type { ptr, ptr, i64, [0 x i64] }

define internal ptr @first_element(ptr %memref, i64 %element_size) {
  %aligned_at = getelementptr %memref, ptr %memref, i32 0, i32 1
  %aligned = load ptr, ptr %aligned_at
  %offset_at = getelementptr %memref, ptr %memref, i32 0, i32 2
  %offset = load i64, ptr %offset_at
  %skipped = mul i64 %offset, %element_size
  %first = getelementptr i8, ptr %aligned, i64 %skipped
  ret ptr %first
}

; MLIR requires that the memref be dense, so the outermost size and stride give its extent.
define linkonce_odr void @mgpuMemHostRegisterMemRef(i64 %rank, ptr %memref, i64 %element_size) {
start:
  %is_scalar = icmp eq i64 %rank, 0
  br i1 %is_scalar, label %register, label %measure
measure:
  %size_at = getelementptr %memref, ptr %memref, i32 0, i32 3, i64 0
  %size = load i64, ptr %size_at
  %stride_at = getelementptr %memref, ptr %memref, i32 0, i32 3, i64 %rank
  %stride = load i64, ptr %stride_at
  %extent = mul i64 %size, %stride
  br label %register
register:
  %count = phi i64 [1, %start], [%extent, %measure]
  %bytes = mul i64 %count, %element_size
  %first = call ptr @first_element(ptr %memref, i64 %element_size)
  %error = call i32 @cudaHostRegister(ptr %first, i64 %bytes, i32 0)
  call void @check(ptr @registering, i32 %error)
  ret void
}

define linkonce_odr void @mgpuMemHostUnregisterMemRef(i64 %rank, ptr %memref, i64 %element_size) {
  %first = call ptr @first_element(ptr %memref, i64 %element_size)
  %error = call i32 @cudaHostUnregister(ptr %first)
  call void @check(ptr @registering, i32 %error)
  ret void
}

define linkonce_odr void @mgpuSetDefaultDevice(i32 %device) {
  %error = call i32 @cudaSetDevice(i32 %device)
  call void @check(ptr @choosing, i32 %error)
  ret void
}
