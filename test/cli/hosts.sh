#!/usr/bin/env bash
# Containers are found in every kind of host, archive and stream.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang llvm-ar ld.lld
cubin a.cubin 80
cubin b.cubin 90
gcc -c "$INPUTS/empty.c" -o plain.o
offkit embed plain.o a.cubin -o a.o
echo 'int other;' | gcc -xc -c - -o other.o
offkit embed other.o b.cubin -o a-member-with-a-long-name.o
offkit pack a.cubin b.cubin -o both
echo odd >notes.txt.1

members=(notes.txt.1 a.o plain.o a-member-with-a-long-name.o)
ar rc gnu.a "${members[@]}"
llvm-ar rc --format=bsd bsd.a "${members[@]}"
llvm-ar rc --format=darwin darwin.a "${members[@]}"
SYM64_THRESHOLD=1 llvm-ar rc sym64.a "${members[@]}"
ar rcT thin.a "${members[@]}"
for archive in gnu.a bsd.a darwin.a sym64.a thin.a; do
    same "$(cd / && images '.member + ":" + .arch' "$WORK/$archive")" 'a.o:sm_80 a-member-with-a-long-name.o:sm_90'
    offkit extract $archive --gpu sm_90 -o - | cmp - b.cubin
done
ar rcT outer-thin.a gnu.a
same "$(images .member outer-thin.a)" 'gnu.a(a.o) gnu.a(a-member-with-a-long-name.o)'
ar rcS nested.a gnu.a b.cubin both
same "$(images .member nested.a)" 'gnu.a(a.o) gnu.a(a-member-with-a-long-name.o) b.cubin both both'

# The offset is where the bytes are.
offset=$(images .offset gnu.a --index 1)
cmp -n "$(stat -c %s b.cubin)" -i "$offset:0" gnu.a b.cubin

ld -r a.o a-member-with-a-long-name.o -o joined.o
same "$(images .arch joined.o)" 'sm_80 sm_90'
same "$(images .arch - <both) | $(dd if=gnu.a status=none | images .arch -) | $(images .arch <(cat a.cubin))" 'sm_80 sm_90 | sm_80 sm_90 | sm_80'
offkit pack - -o - <both >piped
cmp piped both

# Linked files of each class and byte order.
offkit wrap a.cubin --emit=c -o k.c
for target in i686-linux-gnu powerpc-linux-gnu aarch64_be-linux-gnu x86_64-linux-gnu; do
    echo 'void *__dso_handle;' | clang --target=$target -fPIC -shared -nostdlib -fuse-ld=lld k.c -xc - -o lib.so
    same "$(images '.section + ":" + .arch' lib.so)" .nv_fatbin:sm_80
    same "$(offkit inspect --entries --json lib.so | jq -r '.files[0].entries[] | select(.name == "table") | "\(.kind) \(.size) \(.symbol)"')" 'constant 16 k_table'
done

# With no section table at all.
llvm-objcopy --strip-sections lib.so bare.so
same "$(images .arch bare.so)" sm_80

# Device code that is somewhere else.
objcopy --only-keep-debug lib.so lib.debug
exits 1 offkit inspect lib.debug
has "$(cat err)" 'section .nv_fatbin: the device code is absent, as in a debug-only file'
cat >kpack.s <<'END'
.section .hip_fatbin, "a", @nobits
.zero 4096
.section .hipFatBinSegment, "aw"
.zero 48
.section .rocm_kpack_ref, "a"
.ascii "\x82\xab" "kernel_name" "\xa6" "lib/k1" "\xb2" "kpack_search_paths" "\x91\xa7" "k.kpack"
END
as kpack.s -o kpack.o
exits 1 offkit inspect kpack.o
has "$(cat err)" 'device code of 2 bundles is external, in kpack archives .*lib/k1.*k.kpack'
refuses 'external' offkit pack kpack.o -o out
