# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# libdevice and ROCm's libraries are found when bitcode calls them.
need_module
rocm=$VENDOR/rocm-device-libs/usr/lib/$(uname -m)-linux-gnu
need llvm-as ld.lld ptxas nvlink "$rocm"

kernel() { # TRIPLE CONVENTION FUNCTION
    llvm-as -o kernel.bc <<END
target triple = "$1"
declare double @$3(double)
define $2 void @kernel(ptr %p) {
  %x = load double, ptr %p
  %y = call double @$3(double %x)
  store double %y, ptr %p
  ret void
}
END
}

kernel nvptx64-nvidia-cuda ptx_kernel __nv_sin
refuses 'names no GPU; add --target' offkit link kernel.bc -o none.o
offkit link --target sm_80,sm_90 kernel.bc -o device.o
same "$(images '.arch + .kernels[].name' device.o --kernels)" 'sm_80kernel sm_90kernel'
refuses "'__nv_sin', needed by kernel.bc; .*--cuda-path" \
    offkit link --target sm_80 --no-default-libraries kernel.bc -o none.o

kernel amdgcn-amd-amdhsa amdgpu_kernel __ocml_sin_f64
offkit link --target gfx90a,gfx1030 --rocm-path "$rocm" kernel.bc -o device.o
same "$(images '.arch + .kernels[].name' device.o --kernels)" 'gfx90akernel gfx1030kernel'
offkit check device.o
offkit link --target gfx90a,gfx1030 --rocm-path "$rocm" --device amdgpu=kernel.bc -o respelled.o
same "$(images .arch respelled.o)" 'gfx90a gfx1030'
