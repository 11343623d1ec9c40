# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# Wholeness: each kind of damage is found, and only where it is.
cubin 80.cubin 80
ptx 80.ptx 80
code_object amd.co gfx1030

# Labels.
offkit pack --format fatbin 80.cubin -o sm.fatbin
exits 0 offkit check sm.fatbin
poke sm.fatbin 44 4 86
same "$(findings 1 sm.fatbin)" 'label: image 0 (cubin sm_86): labelled sm_86, but the image is for sm_80'
offkit pack --format fatbin 80.ptx -o version.fatbin
cp version.fatbin kind.fatbin
poke version.fatbin 42 2 6
has "$(findings 1 version.fatbin)" '^label: .*labelled PTX 6.[0-9], but the image is PTX'
poke kind.fatbin 16 2 2
has "$(findings 1 kind.fatbin)" '^label: .*labelled cubin, but the image is ptx'
offkit pack --format bundle amd.co -o plain.bundle
sed 's/hipv4-amdgcn-amd-amdhsa--gfx1030/hipv4-amdgcn-amd-amdhsa--gfx1031/' plain.bundle >wrong.bundle
has "$(findings 1 wrong.bundle)" '^label: .*labelled gfx1031, but the image is for gfx1030$'
poke plain.bundle "$(images .offset plain.bundle)" 4 0
has "$(findings 1 plain.bundle)" '^corrupt: .*the bytes are no image'
same "$(answers 1 .verdict plain.bundle --gpu gfx1030)" no

# Hashes.
offkit pack --format bundle --compress amd.co -o packed.bundle
exits 0 offkit check packed.bundle
poke packed.bundle 16 8 1
has "$(findings 1 packed.bundle)" '^hash: '

# Every finding is reported, with its member; selectors narrow the search.
ar rc all.a 80.cubin sm.fatbin packed.bundle
exits 1 offkit check all.a
same "$(cut -d: -f1,2 out)" 'all.a: broken
  label: sm.fatbin
  hash: packed.bundle'
exits 0 offkit check all.a --index 0

# Undefined symbols count only where no link is to come.
part caller.o 5 -rdc=true -arch=sm_80
offkit unpack caller.o --kind ptx -o caller
has "$(findings 1 caller/*.ptx)" "^undefined: .*'elsewhere\(int\)' is undefined"
exits 0 offkit check caller.o
echo 'extern int elsewhere; __attribute__((amdgpu_kernel)) void k(int *x) { *x = elsewhere; }' >k.c
clang --target=amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -fPIC -fvisibility=default -O1 -c k.c
ld.lld -shared k.o -o k.co
has "$(findings 1 k.co)" "^undefined: .*'elsewhere' is undefined"
exits 0 offkit check k.o
same "$(answers 0 .verdict k.o --gpu gfx1030)" link
offkit pack --format bundle k.o -o unlinked.bundle
echo '.section .hip_fatbin,"a"; .incbin "unlinked.bundle"' | gcc -shared -nostdlib -x assembler - -o unlinked.so
has "$(findings 1 unlinked.so)" '^unlinked: image 0'
has "$(answers 1 .reason unlinked.so --gpu gfx1030)" 'never device-linked'
sed 's/extern/__attribute__((weak)) &/' k.c >weak.c
clang --target=amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -fPIC -fvisibility=default -O1 -c weak.c
ld.lld -shared weak.o -o weak.co
has "$(findings 1 weak.co)" "^undefined: .*'elsewhere' is undefined"
refuses "needs 'elsewhere'" offkit wrap weak.co -o wrapped.o

# Wrappers, with their pointers in place or in relocations.
part cuda.o 1 -gencode arch=compute_75,code=sm_75
hip_compile hip.o kernels.hip --offload-arch=gfx1100 -fgpu-rdc --no-offload-new-driver
gcc -shared cuda.o -o lib.so
gcc -no-pie -Wl,--unresolved-symbols=ignore-all cuda.o -o fixed
exits 0 offkit check cuda.o lib.so fixed hip.o
same "$(grep -c 'whole: 1 image, 1 entry, 1 wrapper$' out)" 3
at=$(section_offset fixed .nvFatBinSegment)
poke fixed $((at + 8)) 8 $(($(peek fixed $((at + 8)) 8) + 8))
same "$(findings 1 fixed)" "wrapper: the wrapper at offset $at, in .nvFatBinSegment, points at no container"
cp lib.so zeroed.so
poke lib.so "$(section_offset lib.so .nvFatBinSegment)" 4 1
has "$(findings 1 lib.so)" '^wrapper: .* has a wrong magic number'
head -c "$(section zeroed.so .nv_fatbin | wc -c)" /dev/zero |
    dd of=zeroed.so seek="$(section_offset zeroed.so .nv_fatbin)" oflag=seek_bytes conv=notrunc status=none
has "$(findings 1 zeroed.so)" '^wrapper: .* points at no container'
