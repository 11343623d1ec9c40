#!/usr/bin/env bash
# Damaged and hostile input is refused at once, and does not hide what is sound.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need zstd
cubin a.cubin 80
cubin b.cubin 90
code_object a.hsaco gfx90a
code_object b.hsaco gfx1030
offkit pack a.cubin -o offload
offkit pack --llvm 23 a.cubin b.cubin -o offload-2
offkit pack --format fatbin --compress a.cubin -o zstd-fatbin
offkit pack --format fatbin --compress=lz4 a.cubin -o lz4-fatbin
offkit pack --format bundle a.hsaco b.hsaco -o bundle
offkit pack --format bundle --compress a.hsaco b.hsaco -o ccob
offkit wrap a.cubin a.hsaco -o wrapped.o
ar rc archive.a wrapped.o

for file in offload offload-2 zstd-fatbin bundle ccob wrapped.o archive.a a.cubin; do
    for size in 26 40 $(($(stat -c %s $file) - 9)); do
        head -c $size $file >short
        refuses 'short: .*(truncated|cut short)' offkit unpack short -o parts
    done
done

# damaged MESSAGE FILE OFFSET WIDTH VALUE
damaged() {
    cp "$2" bad
    poke bad "${@:3}"
    refuses "bad: .*$1" capped offkit unpack bad -o parts
}
damaged 'offset 0: offload binary version 9' offload 4 4 9
damaged 'metadata table runs past' offload 48 8 $((1 << 60))
damaged 'image runs past' offload 64 8 -1
damaged 'overlaps its table' offload 56 8 0
damaged 'entries lie outside' offload-2 24 8 $((1 << 59))
damaged 'overlaps another' offload-2 96 8 "$(peek offload-2 56 8)"
for file in zstd-fatbin lz4-fatbin; do
    for size in $((1 << 40)) 400000 10; do
        damaged "does not unpack to the declared $size bytes" $file 72 8 $size
    done
done
damaged 'header is too short' zstd-fatbin 20 4 0
damaged 'table runs past' bundle 24 8 $((1 << 62))
damaged 'overlaps' bundle $((32 + 24 + $(peek bundle 48 8))) 8 8192
damaged 'does not unpack to the declared' ccob 12 4 4000000000

# A frame that declares no size, in an entry that declares a gigabyte.
head -c 100000 /dev/urandom | zstd -q >frame
size=$(stat -c %s frame)
padded=$(((size + 7) / 8 * 8))
{ head -c 80 zstd-fatbin && cat frame; } >liar
truncate -s $((80 + padded)) liar
poke liar 8 8 $((64 + padded))
poke liar 24 8 $padded
poke liar 32 4 "$size"
damaged 'does not unpack to the declared' liar 72 8 $((1 << 30))

# Nesting.
cp ccob bomb
for _ in 1 2 3; do
    zstd -qf bomb -o frame
    raw=$(stat -c %s bomb)
    { head -c 24 ccob && cat frame; } >bomb
    poke bomb 8 4 "$(stat -c %s bomb)"
    poke bomb 12 4 "$raw"
done
refuses 'holds a nested container' capped offkit unpack bomb -o parts
cp archive.a deep0.a
for i in {1..9}; do ar rcS "deep$i.a" "deep$((i - 1)).a"; done
refuses 'archives may nest 8 deep' capped offkit unpack deep9.a -o parts
member() { printf '%-48s%-10s`\n' "$1" "$2"; }
{ echo '!<thin>' && member loop.a/ 68 && member fifo/ 1; } >loop.a
mkfifo fifo
exits 2 capped offkit inspect loop.a
has "$(cat err)" 'only the outermost may be thin'
has "$(cat err)" 'fifo: is not a regular file'
refuses 'not a regular file or a pipe' offkit inspect /dev/zero
refuses 'not a host file, archive, container or device image' offkit inspect "$INPUTS/empty.c"

# One bad member, one bad container, or one bad image: the rest are listed.
head -c 500 wrapped.o >broken.o
ar rcS partly.a offload broken.o wrapped.o
exits 2 offkit inspect --json partly.a
same "$(jq -r '[.files[0].images[].member] | join(" ")' out)" 'offload wrapped.o wrapped.o'
has "$(cat err)" '^offkit: partly.a\(broken.o\): truncated'
cat offload zstd-fatbin lz4-fatbin >three
poke three $(($(stat -c %s offload) + 8)) 8 $((1 << 40))
exits 2 offkit inspect --json three
same "$(jq -r '[.files[0].images[].compression] | tostring' out)" '[null,"lz4"]'
cat zstd-fatbin lz4-fatbin >two
poke two 100 8 -1
exits 2 offkit inspect --kernels two
has "$(cat err)" 'two: image 0: offset 80: corrupt zstd'
same "$(grep -c saxpy out)" 1

# Threads list the images in any order, and each damaged one costs only its own kernels.
head -c "$(stat -c %s zstd-fatbin)" two >b
cp lz4-fatbin g
cat b g g g b b g{,,,,,,,,} b g b >many
exits 2 offkit inspect --kernels --json -j8 many
same "$(jq -j '.files[0].images[] | if .kernels then "g" else "b" end' out)" bgggbbgggggggggbgb
same "$(grep -o 'image [0-9]*' err | xargs)" 'image 0 image 4 image 5 image 15 image 17'
