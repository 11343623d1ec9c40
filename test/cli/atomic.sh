#!/usr/bin/env bash
# A full disk or a kill leaves no partial output, and changes nothing that was there.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need strace
cpu_image k.so "$INPUTS/cpu-kernels.c"
truncate -s 4M k.so
gcc -c "$INPUTS/empty.c" -o host.o
offkit pack k.so k.so -o packed
offkit unpack packed -o parts
mkdir place
echo old >place/file
cp host.o place/host.o
mkdir place/folder
echo old >place/folder/manifest.json

state() {
    find place parts k.so packed -type f -exec md5sum {} + -o -print | sort
}
before=$(state)
commands=(
    'pack k.so -o place/new' 'pack k.so -o place/file' 'pack --manifest parts/manifest.json -o place/file'
    'wrap k.so -o place/file --header place/new' 'wrap k.so --emit=c -o place/new' 'embed place/host.o k.so -o place/host.o'
    'unpack packed -o place/new' 'unpack packed -o place/folder' 'extract packed --index 1 -o place/file'
)
# LeakSanitizer cannot run under a tracer.
traced() { ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null "$@"; }
for command in "${commands[@]}"; do
    read -ra words <<<"$command"
    (ulimit -f 1024 && exits 2 offkit "${words[@]}")
    has "$(cat err)" 'cannot write: File too large'
    same "$(state)" "$before"
    exits 137 traced -e inject=copy_file_range,splice:signal=KILL -e inject=write:signal=KILL:when=3 offkit "${words[@]}" -j1
    same "$(state)" "$before"
done
refuses 'No space left on device' offkit pack k.so -o /dev/full
exits 2 bash -c 'offkit inspect packed >/dev/full'

# Where the kernel cannot copy, or files cannot be unnamed, the result is the same.
for first in 1 2 3 4; do
    traced -e "inject=copy_file_range,splice:error=EINVAL:when=$first+" offkit pack k.so k.so -o again
    cmp packed again
done
echo >appended
offkit pack k.so k.so -o - >>appended
cmp packed appended 0 1
offkit pack k.so k.so -o - | cmp - packed
traced -P place -e inject=openat:error=EOPNOTSUPP offkit pack k.so k.so -o place/named 2>/dev/null
cmp packed place/named

# More files than may be open at once.
for _ in {1..100}; do echo "--image=file=$INPUTS/empty.c,triple=t"; done >many
offkit pack @many -o hundred
(ulimit -n 40 && offkit unpack hundred -o place/hundred && offkit pack --manifest place/hundred/manifest.json -o again)
cmp hundred again
same "$(find place -name '.*')" ''

ln -s file place/link
offkit pack k.so k.so -o place/link
[ -L place/link ]
cmp place/file packed
