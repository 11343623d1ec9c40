#!/usr/bin/env bash
# Over 2 GiB of images link into a small-model program, and all of them register.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need ld.lld
[ "$(uname -m)" = x86_64 ] || skip "only x86-64 has a place for far data"
mock_runtime
# Bytes after an ELF file's end are part of the image all the same.
for gpu in gfx90a gfx1030; do
    code_object $gpu.hsaco $gpu
    truncate -s 750M $gpu.hsaco
done
cubin k.cubin 80
truncate -s 600M k.cubin

env time -o peak -f %M offkit wrap ./*.hsaco k.cubin -o k.o
is_sanitized || [ "$(cat peak)" -lt 32768 ] || fail "wrap took $(cat peak) KiB"
[ "$(stat -c %s k.o)" -gt $((2 << 30)) ]
# The sanitizers have nothing to say about the linkers.
linkers=(bfd lld)
! is_sanitized || linkers=()
for linker in "${linkers[@]}"; do
    gcc "-B$LLVM_BIN" "-fuse-ld=$linker" -Wl,--build-id=none -DLAUNCH=hipLaunchKernel -DKERNEL=k_saxpy \
        "$INPUTS/lifetime.c" k.o "${MOCK[@]}" -o program
    trace=$(./program)
    same "$(grep -c 'RegisterFatBinary .* aligned=1' <<<"$trace") $(grep -c RegisterFunction <<<"$trace") $(grep -c ran <<<"$trace")" '2 10 3'
    same "$(images .arch program)" 'sm_80 gfx1030 gfx90a'
    rm program
done
rm k.o

truncate -s 2G k.cubin
refuses 'the driver reads less than 2 GiB' offkit wrap k.cubin -o k.o
