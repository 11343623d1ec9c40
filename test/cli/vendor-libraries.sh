#!/usr/bin/env bash
# On libraries that we did not build, we agree with cuobjdump, llvm-objdump and comgr.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need cuobjdump llvm-objdump "$CUDA_LIB/libcurand.so" "$CUDA_LIB/libcufft.so" "$SYSTEM_LIB/librocrand.so.1"
comgr_load
hashes() {
    md5sum "$@" | cut -c-32 | sort
}

ln -s "$CUDA_LIB/libcurand.so" curand.so
mkdir theirs
(cd theirs && cuobjdump -xelf all -xptx all ../curand.so >/dev/null)
offkit unpack curand.so -o ours
diff <(hashes theirs/*) <(hashes ours/*.{cubin,ptx})
offkit pack --manifest ours/manifest.json -o again
same "$(images '[.arch, .size]' again)" "$(images '[.arch, .size]' curand.so)"

cuobjdump -res-usage curand.so | awk '
    /^ *Function / { name = substr($2, 1, length($2) - 1) }
    /REG:/ { gsub(/[A-Z]+:/, ""); print name, $1, $2, $3, $4 }' | sort >expected
[ "$(wc -l <expected)" -gt 1000 ]
offkit inspect --json --kernels --kind cubin curand.so |
    jq -r '.files[0].images[].kernels[] | "\(.name) \(.registers) \(.stack) \(.shared) \(.local)"' | sort | diff - expected

# cuobjdump does not look in data sections, so count the headers there.
section "$CUDA_LIB/libcufft.so" .ldata >data
headers=$(python3 -c 'print(open("data", "rb").read().count(bytes.fromhex("50ed55ba01001000")))')
[ "$headers" -gt 10000 ]
same "$(offkit inspect "$CUDA_LIB/libcufft.so" | grep -c ' \.ldata$')" "$headers"
rm -r theirs ours data

mkdir theirs
ln -s "$SYSTEM_LIB/librocrand.so.1" theirs/rocrand.so
llvm-objdump --offloading theirs/rocrand.so >/dev/null
offkit unpack theirs/rocrand.so -o ours
diff <(hashes theirs/*amdgcn*) <(hashes ours/*.hsaco)
offkit pack --manifest ours/manifest.json -o again
cmp -n "$(stat -c %s again)" again <(section theirs/rocrand.so .hip_fatbin)
for blob in ours/*.hsaco; do
    diff <(./comgr-load "$blob" | sort) <(offkit inspect --json --kernels "$blob" |
        jq -r '.files[0].images[0] | "amdgcn-amd-amdhsa--\(.arch)", .kernels[].name' | sort)
done
diff <(llvm-readelf --notes "$blob" | awk '
    /^    \.group_segment_fixed_size:|^  - \.group_segment_fixed_size:/ { lds = $NF }
    /^    \.name:/ { name = $2 } /^    \.private_segment_fixed_size:/ { scratch = $2 } /^    \.sgpr_count:/ { sgprs = $2 }
    /^    \.vgpr_count:/ { print name, $2, sgprs, lds, scratch }' | sort) \
    <(offkit inspect --json --kernels "$blob" |
        jq -r '.files[0].images[0].kernels[] | "\(.name) \(.registers) \(.scalar_registers) \(.shared) \(.stack)"' | sort)
