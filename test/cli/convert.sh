#!/usr/bin/env bash
# Images tell their own targets, and move between the three families of container.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang
cubin a.cubin 90a
ptx a.ptx 80
code_object v4.hsaco gfx906:sramecc-:xnack+ kernels.hip -mcode-object-version=4
code_object v6.hsaco gfx11-generic kernels.hip -mcode-object-version=6
cpu_image cpu.so "$INPUTS/cpu-kernels.c"
clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -emit-llvm -c "$INPUTS/empty.c" -o code.bc
hip_compile code.spv kernels.hip --offload-arch=amdgcnspirv -use-spirv-backend --cuda-device-only --no-gpu-bundle-output -DNO_MANAGED

offkit pack a.cubin a.ptx v4.hsaco v6.hsaco cpu.so code.bc code.spv -o all
same "$(images '[.runtime, .kind, .triple, .arch] | join(",")' all | tr ' ' '\n')" "\
cuda,cubin,nvptx64-nvidia-cuda,sm_90a
cuda,ptx,nvptx64-nvidia-cuda,sm_80
hip,amdgpu,amdgcn-amd-amdhsa,gfx906:sramecc-:xnack+
hip,amdgpu,amdgcn-amd-amdhsa,gfx11-generic
openmp,elf,$OPENMP_TARGET,
hip,bitcode,amdgcn-amd-amdhsa,gfx942
hip,spirv,spirv64-amd-amdhsa,amdgcnspirv"

offkit pack --format fatbin all --runtime cuda -o via
offkit pack --format fatbin a.cubin a.ptx -o direct
cmp via direct
offkit pack --format fatbin --compress via -o compressed
offkit pack compressed -o back
offkit pack a.cubin a.ptx -o direct
cmp back direct
offkit pack --format bundle all --kind amdgpu --compress -o via
offkit pack via -o back
offkit pack v4.hsaco v6.hsaco -o direct
cmp back direct

refuses 'a fatbin holds cubins and PTX, not amdgpu' offkit pack --format fatbin all -o out
refuses 'a bundle holds HIP and OpenMP images.*use --format fatbin' offkit pack --format bundle all -o out
refuses 'LLVM reads no compressed offload binaries' offkit pack --compress all -o out
refuses 'labelled sm_80, but the image is for sm_90a' offkit pack --image=file=a.cubin,arch=sm_80 -o out
refuses 'labelled gfx906:xnack-' offkit pack --image=file=v4.hsaco,arch=gfx906:xnack- -o out
refuses 'labelled amdgcn-amd-amdhsa, but' offkit pack --image=file=a.ptx,triple=amdgcn-amd-amdhsa -o out
refuses "unknown runtime 'opnemp'" offkit pack --image=file=a.ptx,kind=opnemp -o out
refuses 'does not say what it is for' offkit pack "$INPUTS/empty.c" -o out
offkit pack --image=file=a.cubin,arch=9.0A,kind=CUDA -o spelt
same "$(images .arch spelt)" sm_90a

# A payload that holds other containers is one image, whatever it is packed into.
offkit pack --format bundle v4.hsaco -o plain-bundle
{ echo -n 'padding.' && cat all compressed via plain-bundle; } >magics
cat a.cubin magics >magics.cubin
truncate -s %8 magics.cubin
cat v4.hsaco magics >magics.hsaco
for way in 'magics.cubin offload' 'magics.cubin fatbin' 'magics.hsaco bundle' 'magics.hsaco bundle --compress'; do
    read -r image format compress <<<"$way"
    offkit pack --format "$format" ${compress:+"$compress"} "$image" -o packed
    gcc -c "$INPUTS/empty.c" -o host.o
    objcopy --add-section .rodata.blob=packed host.o
    rm -rf parts
    offkit unpack host.o -o parts
    same "$(find parts -type f | wc -l)" 2
    cmp parts/host.0.* "$image"
done

# A container stored as an image stays whole, and extract sees through it.
offkit pack --image=file=compressed,triple=nvptx64-nvidia-cuda -o nested
same "$(images .kind nested)" fatbin
offkit extract nested --gpu sm_90 -o - | cmp - a.cubin
