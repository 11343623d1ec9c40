# Programs and libraries from every linker get smaller, still load, and register what was kept.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need ld.gold ld.lld mold eu-elflint eu-strip patchelf cuobjdump

build_recorder
hip_unit h1.o 1 gfx906,gfx90a,gfx1030
hip_unit h2.o 2 gfx906,gfx90a,gfx1030
cuda_unit c3.o 3 'sm_75 sm_80 sm_90'
cuda_unit c4.o 4 'sm_75 sm_80 sm_90'
units=(h1.o c3.o h2.o c4.o)
gcc -shared "${units[@]}" "${RECORDER[@]}" -o all.so
wanted=$({ checksums all.so --arch gfx90a && checksums all.so --arch sm_80; } | xargs -n 1 | sort | xargs)
offkit prune all.so --gpu gfx90a,sm_86 -o small.so >/dev/null
registered small.so
same "$(checksums registered)" "$wanted"
cp registered expected

works() {
    registered "$1"
    cmp registered expected
}

survives() { # FILE COMMAND...
    cp "$1" "edited-$1"
    exits 0 "${@:2}" "edited-$1"
    same "$(cat err)" ''
    works "edited-$1"
}

try() { # NAME LINKER-OPTION...
    echo "$*"
    gcc "${@:2}" "${units[@]}" "${RECORDER[@]}" -o "$1"
    local pruned=pruned-$1
    offkit prune "$1" --gpu gfx90a,sm_86 -o "$pruned" --json >report
    same "$(jq -c '.files[0] | [.new_size, .pinned_containers]' report)" "[$(size_of "$pruned"),0]"
    jq -e '.files[0] | .old_size - .new_size > 0.9 * .dropped_size' report >/dev/null
    works "$pruned"
    is_sound "$1" "$pruned" gfx90a,sm_86
    survives "$pruned" strip
    survives "$pruned" llvm-strip
    survives "$pruned" eu-strip
    survives "$pruned" patchelf --set-rpath "$PWD:/$(printf 'long%.0s' {1..100})"
}

for linker in bfd gold lld mold; do
    try "$linker.so" "-fuse-ld=$linker" -shared
    try "$linker-pie" "-fuse-ld=$linker" -pie main.o
    try "$linker-fixed" "-fuse-ld=$linker" -no-pie main.o
done
try relr-bfd.so -shared -Wl,-z,pack-relative-relocs
try relr-lld -fuse-ld=lld main.o -Wl,-z,pack-relative-relocs
has "$(readelf -d pruned-relr-bfd.so)" RELR
try huge-pages.so -shared -Wl,-z,max-page-size=0x200000,-z,noseparate-code
try relocations -no-pie main.o -Wl,--emit-relocs

# Libraries of over 2 GiB put their device code last.
echo 'SECTIONS { .hip_fatbin : { *(.hip_fatbin) } .nv_fatbin : { *(.nv_fatbin) } } INSERT AFTER .bss' >last.ld
try last-bfd.so -shared -Wl,-T,last.ld
try last-lld.so -shared -fuse-ld=lld -Wl,-T,last.ld
gcc main.o "${units[@]}" "${RECORDER[@]}" -Wl,-T,last.ld -o last
offkit prune last --gpu gfx90a,sm_86 -o pruned-last >/dev/null
is_sound last pruned-last gfx90a,sm_86
survives pruned-last strip

# Newer patchelf adds rows to the table where it lies.
read -r _ size _ < <(readelf -SW pruned-bfd.so | sed -n 's/.*offkit.phdrs *PROGBITS *[0-9a-f]* //p')
[ $((0x$size)) -ge $((56 * ($(peek pruned-bfd.so 56 2) + 8))) ]

# The vendors' tools read the sections.
same "$(cuobjdump -lelf pruned-bfd.so | grep -o 'sm_[0-9]*' | xargs)" 'sm_80 sm_80'
same "$(llvm-objdump --offloading pruned-lld.so | grep -o 'gfx[0-9a-f]*' | xargs)" 'gfx90a gfx90a'

# In steps, and after other tools have been at it.
for file in bfd-fixed lld.so; do
    offkit prune "$file" --gpu gfx90a,gfx1030,sm_80,sm_90 -o "step-$file" >/dev/null
    strip "step-$file"
    offkit prune "step-$file" --gpu gfx90a,sm_86 -o "twice-$file" >/dev/null
    is_sound "step-$file" "twice-$file" gfx90a,sm_86
    survives "twice-$file" strip
    patchelf --add-needed libm.so.6 "$file"
    offkit prune "$file" --gpu gfx90a,sm_86 -o "patched-$file" >/dev/null
    works "patched-$file"
done

# Older kernels find a program's headers at the first segment's distance from their offset.
for file in pruned-bfd-fixed pruned-lld-pie edited-twice-bfd-fixed; do
    llvm-readelf --elf-output-style=JSON -l "$file" | jq -e '[.[0].ProgramHeaders[].ProgramHeader |
        select(.Type.Name | test("PHDR|LOAD")) | .VirtualAddress - .Offset] | .[0] == .[1]' >/dev/null
done
