#!/usr/bin/env bash
# Large bundles, whose images are mapped into place or cut into jobs, are what the bundler makes and reads.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang-offload-bundler
code_object a.hsaco gfx90a
code_object b.hsaco gfx1030
seq 100000 | tee -a a.hsaco | tr 1 2 >>b.hsaco
a=hipv4-amdgcn-amd-amdhsa--gfx90a b=hipv4-amdgcn-amd-amdhsa--gfx1030

# Only an image that begins a page, both in its file and in the bundle, can be mapped.
for align in 4096 8; do
    COMPRESSED_BUNDLE_FORMAT_VERSION=2 clang-offload-bundler -type=o -compress -bundle-align=$align -output=theirs \
        "-targets=host-$OPENMP_TARGET-,$a,$b" -input=/dev/null -input=a.hsaco -input=b.hsaco
    offkit pack --format bundle --align $align a.hsaco b.hsaco -o plain
    for inputs in 'a.hsaco b.hsaco' plain theirs; do
        # shellcheck disable=SC2086
        offkit pack --format bundle --compress --align $align $inputs -o - | cmp - theirs
    done
    offkit pack --format bundle --compress --align $align - b.hsaco -o - <a.hsaco | cmp - theirs
done

# Past 8 MiB, the default level searches sparsely and a higher one has jobs.
seq 700000 | tee -a a.hsaco | tr 1 2 >>b.hsaco
for codec in zstd zstd:4; do
    offkit pack --format bundle --compress=$codec -j1 a.hsaco b.hsaco -o large
    offkit pack --format bundle --compress=$codec -j3 a.hsaco b.hsaco -o - | cmp - large
    clang-offload-bundler -unbundle -type=o -input=large -output=a -output=b "-targets=$a,$b"
    cmp a a.hsaco
    cmp b b.hsaco
done
