#!/usr/bin/env bash
# Bundles equal the bundler's in every form, and it and comgr read the compressed ones.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang-offload-bundler python3
comgr_load
code_object a.hsaco gfx90a:xnack+
code_object b.hsaco gfx1030
host=host-$OPENMP_TARGET- a=hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+ b=hipv4-amdgcn-amd-amdhsa--gfx1030
bundle() {
    clang-offload-bundler -type=o "-targets=$host,$a,$b" -input=/dev/null -input=a.hsaco -input=b.hsaco "${@:2}" "-output=$1"
}
round_trip() {
    rm -rf parts
    offkit unpack "$1" -o parts
    offkit pack --manifest parts/manifest.json -o again
    cmp "$1" again
}

for align in 1 64 4096; do
    bundle theirs -bundle-align=$align
    offkit pack --format bundle --align $align a.hsaco b.hsaco -o ours
    cmp theirs ours
    round_trip theirs
done
offkit pack --format bundle a.hsaco b.hsaco -o plain
cmp theirs plain

for version in 2 3; do
    COMPRESSED_BUNDLE_FORMAT_VERSION=$version bundle v$version -bundle-align=4096 -compress
    round_trip v$version
done
for codec in zstd zlib; do
    offkit pack --format bundle --compress=$codec plain -o $codec
    same "$(peek $codec 4 2) $(od -An -j16 -N8 -tx1 $codec | tr -d ' ')" "2 $(md5sum plain | cut -c-16)"
    clang-offload-bundler -unbundle -type=o -input=$codec -output=back "-targets=$b"
    cmp back b.hsaco
    ./comgr-load $codec "$a" | cmp - a.hsaco
    # Version 1 is version 2 without the total size.
    { head -c 8 $codec && tail -c +13 $codec; } >v1-$codec
    poke v1-$codec 4 2 1
    round_trip v1-$codec
done
cmp zstd v2

# Every form in one section, with zeros between.
for part in plain v1-zlib v3 v1-zstd plain zlib; do
    cat $part >>mixed
    truncate -s %4096 mixed
done
gcc -c "$INPUTS/empty.c" -o plain.o
objcopy --add-section .hip_fatbin=mixed plain.o mixed.o
same "$(images '.compression // "none"' mixed.o --gpu gfx1030)" 'none zlib zstd zstd none zlib'
offkit extract mixed.o --gpu gfx1030 -o blobs/
same "$(cat blobs/* | md5sum)" "$(for _ in {1..6}; do cat b.hsaco; done | md5sum)"
offkit unpack mixed.o -o mixed-parts
offkit pack --manifest mixed-parts/manifest.json -o again
truncate -s %4096 again
cmp mixed again

# Text and object forms, as clang writes them.
hip=(clang++ -x hip -nogpulib -nogpuinc --offload-arch=gfx90a --offload-arch=gfx1030 "$INPUTS/kernels.hip")
"${hip[@]}" -E -o text
same "$(images '.arch // .triple' text | cut -d- -f1)" "gfx1030 gfx90a $(uname -m)"
round_trip text
offkit pack --format bundle --text // text -o again
cmp text again
sed 's/$/\r/' text >windows
same "$(images .arch windows)" "$(images .arch text)"
hip_compile rdc.o kernels.hip --offload-arch=gfx90a --offload-arch=gfx1030 -fgpu-rdc
same "$(images '.kind + ":" + .arch' rdc.o)" 'bitcode:gfx1030 bitcode:gfx90a'
round_trip rdc.o
refuses 'bitcode is not loadable; link it first with `offkit link`' offkit extract rdc.o --gpu gfx90a -o out
offkit unpack rdc.o --arch gfx90a -o one
offkit pack --manifest one/manifest.json -o smaller.o
same "$(clang-offload-bundler -list -type=o -input=smaller.o | grep -v host)" hip-amdgcn-amd-amdhsa--gfx90a

# Replacing one image leaves the other alone.
round_trip v2
code_object changed.hsaco gfx1030 kernels.hip -DSCALE=5
cp changed.hsaco parts/*gfx1030*
offkit pack --manifest parts/manifest.json -o edited
offkit pack --format bundle --compress a.hsaco changed.hsaco -o expected
cmp edited expected

# Bundles that the HIP runtime would misread.
code_object any.hsaco gfx90a
refuses 'would both match one device' offkit pack --format bundle a.hsaco any.hsaco -o out
refuses 'would both match one device' offkit pack --format bundle b.hsaco changed.hsaco -o out
for machine in {96..175}; do
    cp b.hsaco "future-$machine.hsaco"
    poke "future-$machine.hsaco" 48 1 "$machine"
    echo "--image=file=future-$machine.hsaco,id=hipv4-amdgcn-amd-amdhsa--gfx2$machine"
done >many
refuses 'reads 4096 bytes of a plain bundle.s table.*--compress' offkit pack --format bundle @many -o out
offkit pack --format bundle --compress @many -o out
same "$(images .index out | wc -w)" 80
