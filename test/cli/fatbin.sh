#!/usr/bin/env bash
# Fatbins equal fatbinary's, and NVIDIA's tools read the compressed ones.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need nvcc fatbinary cuobjdump "$CUDA_LIB/libnvJitLink.so"
flags=() files=()
for sm in 80 90a 100f 120; do
    cubin "k$sm.cubin" $sm
    flags+=("--image3=kind=elf,sm=$sm,file=k$sm.cubin")
    files+=("k$sm.cubin")
done
fatbinary -64 --create=theirs "${flags[@]}"
offkit pack --format fatbin "${files[@]}" -o ours
cmp theirs ours
same "$(images .arch ours)" 'sm_80 sm_90a sm_100f sm_120'

round_trip() {
    rm -rf parts again-parts
    offkit unpack "$1" -o parts
    offkit pack --manifest parts/manifest.json -o again
}
ptx k.ptx 80
fatbinary -64 --create=theirs --compress=false "${flags[@]}" --image3=kind=ptx,sm=80,file=k.ptx --ident=kernels.cu --cmdline=-O3
round_trip theirs
cmp theirs again

# What NVIDIA compressed comes back with the same images, stored in the same way.
describe='[.kind, .arch, .size, .compression, .metadata]'
for mode in size speed; do
    fatbinary -64 --create=theirs --compress-all --compress-mode=$mode "${flags[@]}" --image3=kind=ptx,sm=80,file=k.ptx
    round_trip theirs
    cmp parts/theirs.2.sm_100f.cubin k100f.cubin
    same "$(images "$describe" again)" "$(images "$describe" theirs)"
    offkit pack --format fatbin theirs -o copy
    cmp theirs copy
done
same "$(images .compression theirs --index 0)" lz4

# LTO-IR is opaque.
cached lto.fatbin nvcc -fatbin -rdc=true -gencode arch=compute_80,code=lto_80 "$INPUTS/kernels.cu"
same "$(images .kind lto.fatbin)" ltoir
round_trip lto.fatbin
cmp lto.fatbin again
refuses 'LTO-IR is not loadable.*offkit link' offkit extract lto.fatbin --gpu sm_80 -o out

cc "-I$CUDA_HOME/include" "$INPUTS/jit-link.c" "-L$CUDA_LIB" "-Wl,-rpath,$CUDA_LIB" -lnvJitLink -o jit-link
cubin rdc.cubin 90 kernels.cu -rdc=true
for codec in none zstd zstd:19 lz4 lz4:9; do
    offkit pack --format fatbin --compress=$codec rdc.cubin k.ptx -o packed.fatbin
    cuobjdump -xelf all -xptx all packed.fatbin >/dev/null
    cmp packed.1.sm_90.cubin rdc.cubin
    cmp packed.1.sm_80.ptx k.ptx
    for sm in 90 86; do
        ./jit-link packed.fatbin -arch=sm_$sm >linked.cubin
        same "$(images .arch linked.cubin --kernel saxpy)" sm_$sm
    done
done

# Replacing one image leaves the others alone, and a replacement for another GPU is caught.
round_trip ours
cubin changed.cubin 90a kernels.cu -DSCALE=5
cp changed.cubin parts/ours.1.sm_90a.cubin
offkit pack --manifest parts/manifest.json -o edited
offkit pack --format fatbin k80.cubin changed.cubin k100f.cubin k120.cubin -o expected
cmp edited expected
cp k80.cubin parts/ours.1.sm_90a.cubin
refuses 'container 0: image 1: .*labelled sm_90a, but the image is for sm_80' offkit pack --manifest parts/manifest.json -o out
sed -i 's/"sm_90a"/"SM80"/' parts/manifest.json
offkit pack --manifest parts/manifest.json -o edited
same "$(images .arch edited)" 'sm_80 sm_80 sm_100f sm_120'
