# Which images stay, and how they are stored, in bare containers.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need cuobjdump clang-offload-bundler /usr/include/hsa/hsa.h

for sm in 80 86 90 90a 100f; do
    cubin "$sm.cubin" "$sm"
done
ptx 80.ptx 80
ptx 90.ptx 90
offkit pack --format fatbin 80.cubin 86.cubin 90.cubin 90a.cubin 100f.cubin 80.ptx 90.ptx -o all.fatbin
same "$(left all.fatbin --gpu sm_80)" cubin:sm_80
same "$(left all.fatbin --gpu 8.9)" cubin:sm_86
same "$(left all.fatbin --gpu sm_87)" 'cubin:sm_80 ptx:sm_80'
same "$(left all.fatbin --gpu sm_90)" 'cubin:sm_90 cubin:sm_90a'
same "$(left all.fatbin --gpu sm_103)" cubin:sm_100f
same "$(left all.fatbin --gpu sm_120)" ptx:sm_90
same "$(left all.fatbin --gpu sm_90 --keep-ptx)" 'cubin:sm_90 cubin:sm_90a ptx:sm_90'
same "$(left all.fatbin --gpu sm_86 --keep-ptx)" 'cubin:sm_86 ptx:sm_80 ptx:sm_90'
same "$(left all.fatbin --gpu '8.0;SM86' --gpu sm_80)" 'cubin:sm_80 cubin:sm_86'
same "$(checksums pruned)" "$(md5sum 80.cubin 86.cubin | cut -d ' ' -f 1 | sort | xargs)"
same "$(cuobjdump -lelf pruned | wc -l)" 2
refuses 'none of its GPU code runs on sm_75, so all would be lost; it has sm_80, sm_86' \
    offkit prune all.fatbin --gpu sm_75 -o none
refuses 'runs on gfx90a' offkit prune all.fatbin --gpu gfx90a -o none

mkdir mock
gcc -shared -fPIC "-I$CUDA_HOME/include" "$INPUTS/check_driver.c" -o mock/libcuda.so.1
ln -s libcuda.so.1 mock/libhsa-runtime64.so.1
same "$(LD_LIBRARY_PATH=$PWD/mock MOCK_SM=89 left all.fatbin --gpu native)" cubin:sm_86

# Each container decides for itself, and none is left empty.
offkit pack --format fatbin 80.cubin 80.ptx -o old.fatbin
offkit pack --format fatbin 90.cubin 90.ptx -o new.fatbin
cat all.fatbin old.fatbin new.fatbin >three.fatbin
same "$(left three.fatbin --gpu sm_89)" 'cubin:sm_86 cubin:sm_80 cubin:sm_90'
same "$(fates pruned --gpu sm_89)" 'loaded loaded filler'

# The filler names the kernels that were missing before, though a smaller image has fewer.
cubin few.cubin 75 check_parts.cu -DPART=6
cubin more.cubin 80 check_parts.cu -DPART=6
offkit pack --format fatbin few.cubin more.cubin -o uneven.fatbin
cat uneven.fatbin new.fatbin >two.fatbin
offkit prune two.fatbin --gpu sm_90 -o pruned >/dev/null
for file in two.fatbin pruned; do
    exits 1 offkit check --gpu sm_90 $file
    has "$(cat out)" 'partial.?: 2 kernels'
done

# A kind that offkit does not know might be the one that a driver takes.
cp all.fatbin unknown.fatbin
poke unknown.fatbin 16 2 128
same "$(left unknown.fatbin --gpu sm_86)" 'unknown:sm_80 cubin:sm_86'

for codec in zstd lz4 zstd:19; do
    offkit prune three.fatbin --gpu sm_89 "--compress=$codec" -o packed >/dev/null
    offkit prune three.fatbin --gpu sm_89 -o plain >/dev/null
    same "$(images .compression packed)" "${codec%:*} ${codec%:*} ${codec%:*}"
    same "$(checksums packed)" "$(checksums plain)"
    has "$(offkit prune packed --gpu sm_89 "--compress=$codec" --dry-run)" 'nothing to drop'
    offkit prune packed --gpu sm_89 --compress=none -o - | cmp - plain
done
refuses 'has no zlib' offkit prune all.fatbin --gpu sm_80 --compress=zlib -o none

gpus=(gfx906:xnack+ gfx9-generic gfx90a:xnack+ gfx90a:xnack- gfx1030)
for gpu in "${gpus[@]}"; do
    code_object "$gpu" "$gpu"
done
offkit pack --format bundle "${gpus[@]}" -o all.bundle
same "$(left all.bundle --gpu gfx90a:xnack-)" amdgpu:gfx90a:xnack-
same "$(left all.bundle --gpu gfx90a)" 'amdgpu:gfx90a:xnack+ amdgpu:gfx90a:xnack-'
same "$(left all.bundle --gpu gfx906:xnack+)" amdgpu:gfx906:xnack+
same "$(left all.bundle --gpu gfx906)" 'amdgpu:gfx906:xnack+ amdgpu:gfx9-generic'

# A compressed bundle gets the hash of its new contents: it is what clang would have written.
offkit pack --format bundle --compress "${gpus[@]}" -o all.ccob
offkit pack --format bundle --compress gfx1030 -o one.ccob
offkit prune all.ccob --gpu gfx1030 -o - | cmp - one.ccob
offkit prune all.bundle --gpu gfx1030 --compress -o - | cmp - one.ccob
clang-offload-bundler -unbundle -type=o -input=one.ccob -targets=hipv4-amdgcn-amd-amdhsa--gfx1030 -output=back
cmp back gfx1030

# Containers of a vendor that is not named are left whole; as alternatives, its images go.
cat all.bundle old.fatbin >both
same "$(fates both --gpu sm_80)" "$(printf 'other-vendor %.0s' "${gpus[@]}")loaded dropped"
has "$(offkit prune both --gpu sm_80 --dry-run)" 'keep +amdgpu +gfx1030 +1 .* no GPU of this vendor'
cpu_image cpu.so "$INPUTS/prune_runtime.c"
for llvm in 22 23; do
    offkit pack --llvm $llvm -o all.offload --image=file={cpu.so,80.cubin,86.cubin,gfx1030},kind=openmp
    same "$(left all.offload --gpu sm_89 | sed 's/elf:[^ ]*/cpu/')" 'cpu cubin:sm_86'
done
