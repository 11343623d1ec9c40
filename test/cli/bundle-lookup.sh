#!/usr/bin/env bash
# offkit and comgr agree on which entries of a bundle HIP finds.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"
need jq
comgr_load
for gpu in gfx90a gfx1100 gfx11-generic; do
    code_object $gpu $gpu kernels.hip -DNO_MANAGED
done
usual=hipv4-amdgcn-amd-amdhsa-

# bundle OUT ID=FILE...: with labels that neither pack nor the bundler would write.
bundle() {
    python3 - "${@:2}" >"$1" <<'END'
import struct, sys
entries = [(id.encode(), open(file, "rb").read()) for id, file in (word.split("=") for word in sys.argv[1:])]
offset = 32 + sum(24 + len(id) for id, _ in entries)
table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
for id, payload in entries:
    table += struct.pack("<QQQ", offset, len(payload), len(id)) + id
    offset += len(payload)
sys.stdout.buffer.write(table + b"".join(payload for _, payload in entries))
END
}

# found BUNDLE GPU: the verdict that follows from comgr's search.
found() {
    [ "$(./comgr-load "$1" --find "$2")" = 0 ] && echo no || echo native
}

# A label cannot set a mode that the processor lacks.
for arch in gfx1100:xnack- gfx1100:sramecc+; do
    bundle plain "$usual-$arch=gfx1100"
    same "$(found plain gfx1100)" no
    has "$(findings 1 plain)" '^label: .*gfx1100 has no (xnack|sramecc) setting'
    refuses 'gfx1100 has no' offkit pack --format bundle --image=file=gfx1100,arch=$arch -o refused
done
offkit pack --format bundle --image=file=gfx90a,arch=gfx90a:xnack- -o plain
same "$(found plain gfx90a:sramecc+:xnack-)" native

# HIP finds what pack and wrap write, however the input spells its triple.
offkit pack --format bundle --image=file=gfx90a,triple=amdgpu9.0a-amd-amdhsa,arch=gfx90a,kind=hip -o plain
same "$(found plain gfx90a)" native
for id in hipv4-amdgpu9.0a-amd-amdhsa-- $usual-; do
    bundle bare "$id=gfx90a"
    offkit wrap bare -o wrapped.o
    section wrapped.o .hip_fatbin >plain
    same "$(found plain gfx90a)" native
done

# An ID may include its terminator.
bundle plain "$usual-gfx90a@=gfx90a"
poke plain $((56 + ${#usual} + 7)) 1 0
same "$(images .metadata.id plain)" "$usual-gfx90a"
