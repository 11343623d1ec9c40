#!/usr/bin/env bash
# Offload binaries are byte-identical to LLVM's, and come back from a manifest as they were.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need llvm-offload-binary clang "$(llvm_prefix 16)/bin/clang-offload-packager" "$(llvm_prefix 19)/bin/clang-offload-packager"
for extension in o bc cubin fatbin s so ptx; do
    head -c $((${#extension} * 37)) "$INPUTS/regions.c" | tr '#/' xy >"text.$extension"
done
clang -c -emit-llvm "$INPUTS/empty.c" -o bitcode.o
cubin real.cubin 80
ptx real.ptx 80
: >empty.o

labels=(
    "file=text.o,triple=x86_64-unknown-linux-gnu"
    "file=text.bc,triple=amdgcn-amd-amdhsa,arch=gfx90a:xnack+,kind=hip"
    "kind=cuda,arch=sm_80,file=text.cubin,triple=nvptx64-nvidia-cuda,feature=+ptx80,feature=+sm_80"
    "file=text.fatbin,triple=a,arch=a,feature=aa,kind=sycl"
    "file=text.s,triple=triple,arch=,kind=openmp"
    "file=text.so,triple=xarch,arch=ch,feature=re,kind=none"
    "file=bitcode.o,triple=$OPENMP_TARGET,arch=generic,kind=openmp"
    "file=real.cubin,triple=nvptx64-nvidia-cuda,kind=cuda"
    "file=real.ptx,triple=nvptx64-nvidia-cuda,arch=sm_86,kind=cuda"
    "file=empty.o,triple=t"
)
flags=("${labels[@]/#/--image=}")
llvm-offload-binary "${flags[@]}" -o theirs
offkit pack "${flags[@]}" -o ours
cmp theirs ours

round_trip() {
    rm -rf parts
    offkit unpack "$1" -o parts
    offkit pack --manifest parts/manifest.json -o again
    cmp "$1" again
}
flags+=($'--image=file=text.ptx,triple=t,zeta=1,alpha=caf\xc3\xa9 \xff,"quoted"=')
for packager in "$(llvm_prefix 16)/bin/clang-offload-packager" "$(llvm_prefix 19)/bin/clang-offload-packager" llvm-offload-binary; do
    "$packager" "${flags[@]}" -o theirs
    round_trip theirs
    same "$(images .runtime theirs --index 1)" hip
    same "$(images '.metadata.feature' theirs --index 2)" '+ptx80,+sm_80'
done

# Each tool reads what the other wrote, with keys of any name.
offkit pack --image=file=real.cubin,colour=red -o ours
llvm-offload-binary ours --image=file=back.cubin,colour=red,arch=sm_80 >/dev/null
cmp back.cubin real.cubin

offkit pack --llvm 19 "${flags[1]}" -o ours
"$(llvm_prefix 19)/bin/clang-offload-packager" "${flags[1]}" -o theirs
cmp theirs ours

# LLVM 23 puts every image into one container, with no padding between them.
offkit pack --llvm 23 "${flags[@]}" -o v2
same "$(peek v2 4 4) $(peek v2 8 8) $(peek v2 24 8)" "2 $(stat -c %s v2) ${#flags[@]}"
same "$(images .offset v2 --index 1)" "$(images '.offset + .size' v2 --index 0)"
round_trip v2
offkit pack v2 -o v1
offkit pack "${flags[@]}" -o ours
cmp v1 ours
