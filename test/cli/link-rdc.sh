# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# CUDA and HIP with -fgpu-rdc get the images and the registration that the stock tools give them.
need_module
need ptxas nvlink fatbinary clang-linker-wrapper ld.lld
mock_runtime

# The stock wrapper does not align a bundle as HIP's own driver does.
trace() { "./$1" | sed 's/ aligned=.//'; }
compare() {
    same "$(symbols_of ours)" "$(symbols_of stock)"
    same "$(trace ours)" "$(trace stock)"
    has "$(trace ours)" _Z4fillIlEvPT_
    has "$(trace ours)" table
}

for language in cuda hip; do
    rdc main.o $language main --offload-new-driver
    rdc rest.o $language rest --offload-new-driver
    link=(clang++ --offload-link -fuse-ld=lld main.o rest.o "${MOCK[@]}")
    "${link[@]}" -o stock
    "${link[@]}" "$OURS" -o ours
    compare
    refuses "(sm_80|gfx90a): undefined device symbols .*'math::scale\(int\)', needed by main.o" \
        offkit link main.o -o none.o
done
cp rest.o packaged.o

# The older bundled objects, which register themselves.
rdc main.o hip main --no-offload-new-driver
rdc rest.o hip rest --no-offload-new-driver
clang++ --hip-link -fgpu-rdc --offload-arch=gfx90a -no-hip-rt -fuse-ld=lld main.o rest.o "${MOCK[@]}" -o stock
ar rc librest.a rest.o
offkit link main.o --whole-archive librest.a -o device.o
gcc main.o rest.o device.o "${MOCK[@]}" -o ours
compare
refuses 'packaged.o was compiled with --offload-new-driver, but main.o was not' \
    offkit link main.o packaged.o -o none.o

# Code that does not mind xnack joins each image that does.
rdc rest.o hip rest --offload-new-driver --offload-arch=gfx90a:xnack+,gfx90a:xnack-,gfx1100
rdc main.o hip main --offload-new-driver
rm librest.a
ar rc librest.a rest.o
offkit link --compress -u factor main.o librest.a -o device.o
same "$(images .arch device.o)" 'gfx90a:xnack+ gfx90a:xnack-'
offkit check device.o

# A variable's size may depend on the GPU, and the images still register together.
rdc rest.o hip rest --offload-new-driver --offload-arch=gfx90a,gfx1100 -DLANES
rdc main.o hip main --offload-new-driver --offload-arch=gfx90a,gfx1100
"${link[@]}" -o stock
"${link[@]}" "$OURS" -o ours
compare

# Bitcode and a cubin make one image.
rdc main.o cuda main -foffload-lto -O0 -g
rdc rest.o cuda rest
offkit link main.o rest.o -o device.o
same "$(symbols_of device.o | grep -c ' kernel ')" 3

# Without -fgpu-rdc, the new driver asks the wrapper for a fatbin alone.
clang++ "$OURS" -x hip --offload-new-driver --offload-arch=gfx90a,gfx1100 -nogpulib -nogpuinc -O2 \
    -c "$INPUTS/kernels.hip" -o whole.o
same "$(images '.container + .kind' whole.o)" 'bundleamdgpu bundleamdgpu'

# A declaration has an entry too, without the size and alignment of the definition.
echo 'extern __managed__ int list[]; __global__ void use() { list[1] = 2; } int main() { return list[0] - list[0]; }' >declares.hip
echo '__managed__ int list[100] __attribute__((aligned(256))) = {7};' >defines.hip
clang++ -x hip -fgpu-rdc --offload-new-driver --offload-arch=gfx90a -nogpulib -nogpuinc -fPIC -include "$INPUTS/hip.h" \
    -c declares.hip defines.hip
offkit link declares.o defines.o -o device.o
gcc declares.o defines.o device.o "${MOCK[@]}" -o ours
has "$(./ours | grep list | paste -sd'|')" '^[^|]*size=400 align=256 value=0x7[^|]*$'
