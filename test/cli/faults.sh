#!/usr/bin/env bash
# Wherever memory runs out, the disk fills, a transfer is cut short or an input changes, a call
# gives its usual result, or fails and leaves no file and no leak.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
cc_with_offkit -O1 ${SANITIZE:+-DSANITIZED} "$INPUTS/faults.c" -o faults
cubin a.cubin 80
cubin b.cubin 90
cubin other.cubin 80 diff.cu
ptx a.ptx 75
code_object a.hsaco gfx90a
code_object b.hsaco gfx1030
hip_compile a.bc kernels.hip --offload-arch=gfx90a --cuda-device-only --no-gpu-bundle-output -emit-llvm
cpu_image k.so "$INPUTS/cpu-kernels.c"
gcc -c "$INPUTS/empty.c" -o host.o

offkit pack --format fatbin --compress a.cubin b.cubin a.ptx -o fatbin
offkit pack --format bundle --compress a.hsaco b.hsaco -o bundle
offkit pack k.so a.cubin a.hsaco -o offload
offkit pack a.bc -o bitcode
offkit wrap k.so fatbin bundle -o wrapped.o
cc -shared wrapped.o -o wrapped.so
head -c 500 wrapped.o >broken.o
ar rcS all.a wrapped.o offload
ar rcST damaged.a fatbin broken.o bitcode
mkdir before after
cp all.a before
offkit pack --format fatbin other.cubin b.cubin a.ptx -o after/all.a
cat fatbin offload bitcode bundle >mixed
offkit unpack mixed -o parts

writers=('pack all.a' 'fatbin fatbin' 'bundle bundle' 'text bundle' 'unpack mixed' 'manifest parts/manifest.json'
    'extract all.a' 'image fatbin' 'embed offload host.o' 'wrap wrapped.o' 'size before' 'prune all.a' 'prune wrapped.so')
readers=('open damaged.a' 'open wrapped.so' 'symbols all.a' 'entries wrapped.so' 'whole wrapped.so' 'whole before'
    'check before' 'diff before after' 'prune_tree before')
failed=0
# sweep FAULT 'CALL FILE...'...
sweep() {
    local call words
    for call in "${@:2}"; do
        read -ra words <<<"$call"
        ./faults "$1" "${words[@]}" || { echo "status $? from $1 $call" && failed=1; }
    done
}
sweep memory "${writers[@]}" "${readers[@]}"
sweep no-more-memory "${writers[@]}" "${readers[@]}"

# Images that are large enough to be mapped, and to be copied by the kernel.
for image in a.cubin a.hsaco; do
    { cat $image && printf AAAAAA && head -c 300000 /dev/zero; } >large-$image
done
offkit unpack large-a.cubin -o large
for fault in full-disk short interrupt; do
    sweep $fault "${writers[@]}" 'pack large-a.cubin' 'unpack large-a.cubin'
done
sweep rewrite {pack,fatbin,unpack,extract,image,wrap}' large-a.cubin' {bundle,text}' large-a.hsaco'
same $failed 0
