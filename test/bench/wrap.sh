# shellcheck shell=bash
# wrap for each runtime, on a real image made larger by a section of random bytes.
cubin k.cubin 80
code_object k.hsaco gfx90a
cpu_image k.so "$INPUTS/cpu-kernels.c"
cc -c "$INPUTS/empty.c" -o host.o

grow() { # FILE BYTES
    head -c $(($2 - $(stat -c %s "$1"))) /dev/urandom | cat "$1" - >"image.${1#k.}"
}
to_object() { # KIND
    echo "llvm-offload-wrapper --kind=$1 --triple=$OPENMP_TARGET result.bin -o result.bc && llc -filetype=obj -relocation-model=pic result.bc -o result.o"
}
openmp="llvm-offload-binary --image=file=image.so,triple=$OPENMP_TARGET,kind=openmp -o result.bin && $(to_object openmp)"
cuda="fatbinary -64 --create=result.bin --image3=kind=elf,sm=80,file=image.cubin && $(to_object cuda)"
hip="clang-offload-bundler -type=o -bundle-align=4096 -targets=host-$OPENMP_TARGET-,hipv4-amdgcn-amd-amdhsa--gfx90a -input=/dev/null -input=image.hsaco -output=result.bin && $(to_object hip)"

for size in '64 KiB' '256 MiB'; do
    for image in k.so k.cubin k.hsaco; do
        grow $image "$(numfmt --from=iec-i --suffix=B "${size/ /}" | tr -d B)"
    done
    row "wrap $size, OpenMP" 'offkit wrap image.so -o result.o' 'llvm-offload-binary, wrapper, llc' "$openmp" cp 'cp image.so result'
    row "wrap $size, CUDA" 'offkit wrap image.cubin -o result.o' 'fatbinary, wrapper, llc' "$cuda" cp 'cp image.cubin result'
    row "wrap $size, HIP" 'offkit wrap image.hsaco -o result.o' 'bundler, wrapper, llc' "$hip" cp 'cp image.hsaco result'
    row "API: offkit_wrap, $size" "$(api wrap image.so)" '' '' cp 'cp image.so result'

    label=--image=file=image.so,triple=$OPENMP_TARGET,kind=openmp
    offkit pack "$label" -o packed
    row "pack $size" "offkit pack $label -o result" llvm-offload-binary "llvm-offload-binary $label -o result" cp 'cp image.so result'
    row "API: offkit_pack, $size" "$(api pack image.so)" '' '' cp 'cp image.so result'
    row "unpack $size" 'offkit unpack packed -o result' llvm-offload-binary \
        "llvm-offload-binary packed --image=file=result,triple=$OPENMP_TARGET" cp 'cp packed result'
    row "embed $size" "offkit embed host.o $label -o result.o" llvm-objcopy \
        'llvm-objcopy --add-section .llvm.offloading=packed host.o result.o' cp 'cp packed result'
    row "inspect $size" 'offkit inspect packed' llvm-objdump 'llvm-objdump --offloading packed'
done

# Start-up with 10,000 kernels, on the real CUDART.
seq 10000 | sed 's/.*/extern "C" __global__ void kernel&() {}/' >many.cu
nvcc -c -gencode arch=compute_80,code=sm_80 many.cu -o nvcc.o
offkit wrap nvcc.o -o ours.o
for object in nvcc ours; do
    c++ "$INPUTS/empty.c" $object.o "-L$CUDA_LIB" "-Wl,-rpath,$CUDA_LIB" -lcudart -o $object
done
row 'start a program with 10,000 CUDA kernels' ./ours "nvcc's stub" ./nvcc
row 'wrap 10,000 kernels, with a header' 'offkit wrap nvcc.o -o result.o --header result.h'
row 'API: offkit_register, CUDA, 5 kernels' "$(LD_LIBRARY_PATH=$CUDA_LIB api register k.cubin)"
