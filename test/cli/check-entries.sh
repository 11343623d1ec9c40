# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# Wholeness: what a host registers must be in its images.
need clang
cached fat.o clang -c -fopenmp "-fopenmp-targets=$OPENMP_TARGET" "$INPUTS/check_openmp.c"
clang -fopenmp "-fopenmp-targets=$OPENMP_TARGET" fat.o "${OPENMP[@]}" -o app
./app
exits 0 offkit check fat.o app
has "$(cat out)" '^app: whole: 1 image, 2 entries$'
has "$(answers 1 .reason app --gpu 90)" "^the code is for a CPU, ${OPENMP_TARGET%%-*}"

# Linked without the device link, it has entries and no images.
gcc fat.o "${OPENMP[@]}" -lomp -o bare
same "$(findings 1 bare | grep -c '^entry: .* is in no openmp image')" 2

# The variable's entry is the one with a size.
cp app resized
at=$(section_offset app llvm_offload_entries)
[ "$(peek app $((at + 32)) 8)" = 16 ] || at=$((at + 56))
poke resized $((at + 32)) 8 12
has "$(findings 1 resized)" "^size: the variable entry 'table' has 12 bytes, but 16 in image 0"
poke resized $((at + 32)) 8 0
has "$(findings 1 resized)" "^entry: the kernel entry 'table' is not a kernel in image 0"

# HIP's table, where one of the alternatives has lost a kernel.
hip=(--offload-arch=gfx1030 --offload-arch=gfx1100 -fgpu-rdc --offload-new-driver)
hip_compile hip.o kernels.hip "${hip[@]}" -DWITH_TEXTURES
clang++ --hip-link -no-hip-rt -nogpulib -shared "${hip[@]}" hip.o -o hip.so
exits 0 offkit check hip.so
has "$(cat out)" 'whole: 2 images, 10 entries, 1 wrapper$'
at=$(images .offset hip.so --index 1)
grep -abo saxpy hip.so | cut -d: -f1 | while read -r place; do
    ((place < at || place >= at + $(images .size hip.so --index 1))) || poke hip.so "$place" 1 100
done
has "$(findings 1 hip.so)" "^entry: the kernel entry 'saxpy' is in image 0 .*, but not in 1 of the 2 alternatives$"
same "$(jq '.files[].findings | length' out)" 1

# Hosts that register by direct calls have no table, but their stubs name the kernels.
part nvcc.o 6 -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80
hip_compile clang.o check_parts.cu -DPART=6 --offload-arch=gfx1100
gcc -shared clang.o -s -o stripped.so
lost="entry: the kernel entry 'void v2::fill<float>(float*)'"
same "$(findings 1 nvcc.o)" "$lost is in image 1 (sm_80), but not in 1 of the 2 alternatives"
for host in clang.o stripped.so; do
    same "$(findings 1 $host)" "$lost is in no hip image"
    same "$(jq '.files[].entries' out)" 2
done
