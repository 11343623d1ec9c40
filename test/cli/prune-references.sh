# A container that the host uses in its own way stays where it is.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need eu-elflint patchelf cuobjdump qemu-aarch64 /usr/aarch64-linux-gnu/lib/libc.so

build_recorder
cuda_unit unit.o 3 'sm_75 sm_80 sm_90'
section unit.o .nv_fatbin >unit.fatbin
user=("-DSIZE=$(size_of unit.fatbin)" -O2 "$INPUTS/prune_user.c")
five='sm_90 sm_90 sm_90 sm_90 sm_90'

# pinned FILE [OPTION...]: prunes into small-FILE, and prints how many containers could not move.
pinned() {
    offkit prune "$@" --gpu sm_90 -o "small-$1" --json | jq '.files[0].pinned_containers'
}

shrinks_around_one() { # FILE COMPILER-OPTION...
    echo "$*"
    gcc "${user[@]}" "${@:2}" "${RECORDER[@]}" -o "$1"
    same "$(pinned "$1")" 1
    is_sound "$1" "small-$1" sm_90
    # The others close up on both sides of it.
    [ $(($(size_of "$1") - $(size_of "small-$1"))) -gt $((3 * $(size_of unit.fatbin) / 2)) ]
    same "$(cuobjdump -lelf "small-$1" | wc -l)" 4
    for edit in true strip; do
        $edit "small-$1"
        registered "small-$1"
        same "$(images .arch registered)" "$five"
    done
}

shrinks_around_one code.so -DUSE=IN_CODE -shared -fPIC
shrinks_around_one code-large.so -DUSE=IN_CODE -shared -fPIC -mcmodel=large
shrinks_around_one code-fixed -DUSE=IN_CODE -fno-pic -no-pie -fuse-ld=gold main.o
shrinks_around_one pointer.so -DUSE=IN_POINTER -shared -fPIC -Wl,-z,pack-relative-relocs
shrinks_around_one pointer-fixed -DUSE=IN_POINTER -fno-pic -no-pie -fuse-ld=lld main.o

gcc "${user[@]}" -DUSE=IN_CODE -fPIC -c -o code.o
same "$(pinned code.o)" 1
gcc -shared small-code.o "${RECORDER[@]}" -o relinked.so
registered relinked.so
same "$(images .arch registered)" "$five"

# With a pointer to one of its images, it cannot change at all.
gcc "${user[@]}" -DUSE=INSIDE -shared -fPIC "${RECORDER[@]}" -o inside.so
has "$(fates inside.so --gpu sm_90)" '^(dropped dropped loaded ){2}referenced referenced loaded dropped'
same "$(pinned inside.so)" 0
registered small-inside.so

# Among data it is left alone, unless asked for.
gcc "${user[@]}" -DUSE=IN_DATA -DWITH_DATA -shared -fPIC "${RECORDER[@]}" -o data.so
has "$(offkit prune data.so --gpu sm_90 --dry-run)" "KiB in containers among the program's data"
same "$(offkit prune data.so --gpu sm_90 -n --json | jq '.files[0].in_data_size')" "$(size_of unit.fatbin)"
same "$(pinned data.so)" 0
cmp <(section data.so .rodata) <(section small-data.so .rodata)
same "$(pinned data.so --in-data)" 1
registered small-data.so
same "$(images .arch registered)" "$five"
refuses 'no room' offkit prune <(offkit prune data.so --gpu sm_90 --compress -o -) --gpu sm_90 \
    --compress=none -o none

# AArch64 forms addresses in two steps, and may have pages of 64 KiB.
cat unit.fatbin unit.fatbin unit.fatbin >three.fatbin
offkit pack --format fatbin three.fatbin -o unit.fatbin
arm=(clang --target=aarch64-linux-gnu -fuse-ld=lld "-DSIZE=$(size_of unit.fatbin)" "${user[@]:1}")
for use in NOTHING:0 IN_CODE:1; do
    "${arm[@]}" "-DUSE=${use%:*}" -Wl,--no-relax "$INPUTS"/prune_{main,runtime}.c -o arm
    same "$(pinned arm)" "${use#*:}"
    is_sound arm small-arm sm_90
    rm registered
    same "$(REGISTERED=registered qemu-aarch64 -L /usr/aarch64-linux-gnu small-arm)" 42
    same "$(images .arch registered | xargs -n 1 | sort -u)" sm_90
    llvm-readelf --elf-output-style=JSON -l small-arm | jq -e 'all(.[0].ProgramHeaders[].ProgramHeader;
        .Type.Name != "PT_LOAD" or (.VirtualAddress - .Offset) % 65536 == 0)' >/dev/null
done
