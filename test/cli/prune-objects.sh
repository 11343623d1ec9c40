# Objects and archives still link, and register what was kept.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need nvcc nvprune llvm-ar

build_recorder
hip_unit h1.o 1 gfx906,gfx90a -g
hip_unit h2.o 2 gfx906,gfx90a --offload-compress
cuda_unit c3.o 3 'sm_75 sm_80 sm_90'
cuda_unit c4.o 4 'sm_75 sm_80 sm_90'

links_with() { # ARCHES INPUT...
    gcc main.o "${@:2}" "${RECORDER[@]}" -o program
    registered program
    same "$(images .arch registered)" "$1"
}

offkit prune c3.o --gpu sm_86 -o small.o >/dev/null
nvprune -arch sm_86 c3.o -o theirs.o
cmp <(section small.o .nv_fatbin) <(section theirs.o .nv_fatbin)
links_with sm_80 small.o

# After `ld -r`, relocations and symbols point into the middle of the sections.
for linker in ld.bfd ld.lld; do
    $linker -r h1.o c3.o h2.o c4.o -o merged.o
    offkit prune merged.o --gpu gfx90a,sm_90 -o small.o >/dev/null
    links_with 'gfx90a sm_90 gfx90a sm_90' small.o
    same "$(comm -13 <(complaints merged.o) <(complaints small.o))" ''
    section small.o .nv_fatbin >fatbins
    for offset in $(nm small.o | awk '$3 == "fatbinData" { print $1 }'); do
        same "$(peek fatbins $((0x$offset)) 4)" $((0xba55ed50))
    done
done

# The index is used: members are pulled in by a symbol each.
cp h1.o a-name-too-long-for-the-header.o
printf odd >notes.txt
members=(notes.txt c3.o a-name-too-long-for-the-header.o c4.o h2.o)
for format in gnu bsd gnu64; do
    rm -f lib.a
    SYM64_THRESHOLD=$([ $format = gnu64 ] && echo 1 || echo 4294967296) \
        llvm-ar rcs "--format=${format%64}" lib.a "${members[@]}"
    offkit prune lib.a --gpu gfx906,sm_80 -o small.a >/dev/null
    same "$(llvm-ar t small.a | xargs)" "${members[*]}"
    same "$(llvm-ar p small.a notes.txt)" odd
    same "$(llvm-nm --print-armap small.a 2>/dev/null | grep ' in ')" "$(llvm-nm --print-armap lib.a 2>/dev/null | grep ' in ')"
    links_with 'sm_80 gfx906' -fuse-ld=lld -Wl,-w,-u,kernel_4,-u,kernel_2 small.a
    offkit prune small.a --gpu gfx906,sm_80 -o - | cmp - small.a
done
has "$(head -c 20 small.a)" SYM64
ar rcs gnu.a c3.o c4.o
offkit prune gnu.a --gpu sm_80 --in-place >/dev/null
links_with sm_80 -Wl,-u,kernel_4 gnu.a
ar rcT thin.a c3.o
refuses 'thin archive .* prune its members' offkit prune thin.a --gpu sm_80 -o none.a

# CUDA's device link, before pruning and after it. Its wrapper lists the relocatable fatbins.
cuda_unit r5.o 5 'sm_80 sm_90 lto_80 lto_90' -rdc=true
cuda_unit r6.o 6 'sm_80 sm_90' -rdc=true -no-compress
same "$(left r5.o --gpu sm_90 | xargs -n 1 | sort | xargs)" 'cubin:sm_90 ltoir:sm_90'
mv pruned small5.o
same "$(fates small5.o --gpu sm_90)" 'linked linked'
nvcc -dlink -arch=sm_90 -Xcompiler -fPIC --cudadevrt=none small5.o r6.o -o linked.o
has "$(offkit inspect linked.o --kernels)" kernel_5
gcc main.o linked.o r6.o small5.o "${RECORDER[@]}" -o whole
offkit prune whole --gpu sm_90 -o small >/dev/null
is_sound whole small sm_90
registered small
same "$(images .arch registered)" 'sm_90 sm_90 sm_90 sm_90'

# HIP's, with bundled objects and with .llvm.offloading.
for driver in --no-offload-new-driver --offload-new-driver; do
    hip_unit rdc.o 7 gfx906,gfx90a -fgpu-rdc $driver
    same "$(left rdc.o --gpu gfx90a)" bitcode:gfx90a
    mv pruned small.o
    clang++ -fgpu-rdc $driver --hip-link -no-hip-rt --offload-arch=gfx90a small.o -r -o linked.o
    same "$(images .arch linked.o --kernel kernel_7 --kind amdgpu)" gfx90a
done
