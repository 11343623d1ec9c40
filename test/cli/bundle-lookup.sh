#!/usr/bin/env bash
# offkit and comgr agree on which entries of a bundle HIP finds.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need python3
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

# agrees BUNDLE VERDICT: comgr and both kinds of check say so of a host's bundle, for gfx90a.
agrees() {
    local status=0
    [ "$2" = native ] || status=1
    echo ".section .hip_fatbin,\"a\"; .incbin \"$1\"" | gcc -c -x assembler - -o host.o
    same "$(found "$1" gfx90a) $(answers $status .verdict host.o --gpu gfx90a)" "$2 $2"
    exits $status offkit check host.o
}

for id in {hip,hipv4,hcc}-amdgcn-amd-amdhsa--gfx90a; do
    bundle plain "$id=gfx90a"
    agrees plain native
done
for id in hipv4-amdgpu9.0a-amd-amdhsa--{gfx90a,} hip{,v4}-amdgcn-amd-amdhsa{-unknown,}-gfx90a openmp-amdgcn-amd-amdhsa--gfx90a; do
    bundle plain "$id=gfx90a"
    agrees plain no
    offkit extract plain --gpu gfx90a -o - | cmp - gfx90a
done
exits 0 offkit check --gpu gfx90a plain # outside HIP's section, OpenMP's entry is not HIP's to load

# The last row that fits in 4096 bytes, and the first that does not.
touch empty
filler=host-$(printf %03980d 0)
bundle plain "$filler=empty" "$usual-gfx90a=gfx90a"
agrees plain native
bundle plain "${filler}0=empty" "$usual-gfx90a=gfx90a"
agrees plain no

# A compressed bundle goes to the bundler, which takes more spellings.
for id in hipv4-amdgcn-amd-amdhsa{-unknown,}-gfx90a hipv4-amdgpu9.0a-amd-amdhsa--gfx90a; do
    offkit pack --format bundle --compress "--image=file=gfx90a,id=$id" -o packed
    status=0
    ./comgr-load packed $usual-gfx90a | cmp -s - gfx90a || status=1
    exits $status offkit check --gpu gfx90a packed
done

# Compilers wrote three fields for code object version 3, and the HIP of their day loads it.
cp gfx1100 version-3
poke version-3 8 1 1
bundle plain hip-amdgcn-amd-amdhsa-gfx1100=version-3
exits 0 offkit check --gpu gfx1100 plain

# HIP 5 goes by the contents of later versions too.
bundle plain hip-amdgcn-amd-amdhsa-gfx1100=gfx1100
for release in 5 6; do
    gcc -shared -nostdlib -x c /dev/null "-Wl,-soname,libamdhip64.so.$release" -o hip.so
    echo '.section .hip_fatbin,"a"; .incbin "plain"' | gcc -shared -nostdlib -x assembler - -x none -Wl,--no-as-needed hip.so -o host.so
    exits $((release - 5)) offkit check --gpu gfx1100 host.so
done

# HIP goes on to the family's code.
bundle plain hipv4-amdgcn-amd-amdhsa-unknown-gfx1100=gfx1100 "$usual-gfx11-generic=gfx11-generic"
same "$(answers 0 .reason plain --gpu gfx1100)" 'loads code for gfx11-generic'

# So prune keeps that too, as it does beside another runtime's better image.
for id in hipv4-amdgcn-amd-amdhsa-unknown-gfx1100 openmp-amdgcn-amd-amdhsa--gfx1100; do
    bundle plain "$id=gfx1100" "$usual-gfx11-generic=gfx11-generic" "$usual-gfx90a=gfx90a"
    same "$(left plain --gpu gfx1100)" 'amdgpu:gfx1100 amdgpu:gfx11-generic'
done

# For gfx906 HIP asks for its family with the GPU's own settings, finds nothing, and needs the SPIR-V.
hip_compile mixed kernels.hip -DNO_MANAGED --cuda-device-only --offload-arch=gfx9-generic,gfx1100,amdgcnspirv -use-spirv-backend
same "$(found mixed gfx9-generic:xnack-) $(found mixed gfx9-generic:sramecc+:xnack-)" 'native no'
same "$(left mixed --gpu gfx906)" 'spirv:amdgcnspirv amdgpu:gfx9-generic'
same "$(left mixed --gpu gfx1100)" amdgpu:gfx1100
