# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/diff.sh
. "$INPUTS/diff.sh"

need nvcc clang

# One source in two folders. Paths of different lengths move everything that follows them.
for folder in a somewhere/else; do
    mkdir -p $folder
    cp "$INPUTS"/{diff.cu,diff.c,diff.h,hip.h} $folder
    (
        cd $folder
        nvcc -fatbin -lineinfo -DWITH_ASSERT -gencode 'arch=compute_80,code=[sm_80,sm_120,compute_80]' "$PWD/diff.cu" -o cuda
        nvcc -fatbin -rdc=true -arch=sm_90 "$PWD/diff.cu" -o rdc
        clang++ -x hip -nogpulib -nogpuinc -O2 -g --offload-arch=gfx90a -c "$PWD/diff.cu" -o hip
        clang -O2 -g -fopenmp "-fopenmp-targets=$OPENMP_TARGET" "$PWD/diff.c" "${OPENMP[@]}" -o openmp
        clang++ -x hip -nogpulib -nogpuinc -O2 -fgpu-rdc --offload-arch=gfx90a -c "$PWD/diff.cu" -o hip-bitcode
        clang -O2 -fopenmp -nogpulib --offload-arch=gfx90a -c "$PWD/diff.c" -o openmp-bitcode
    )
done
for file in cuda rdc hip openmp {hip,openmp}-bitcode; do
    exits 0 offkit diff --json {a,somewhere/else}/"$file"
    same "$file $(jq -c '[.change, ([.files[].images[].metadata | index("build") != null] | unique)]' out)" \
        "$file [\"metadata\",[true]]"
done
exits 0 offkit diff a somewhere/else
has "$(cat out)" 'metadata: .*build paths'
has "$(cat out)" '^The device code is the same: 9 images. Only metadata differs.$'

# A kernel whose name holds the path is still found on both sides when it does change.
ptx changed.ptx 80 diff.cu -DIN_HIDDEN=12 -DWITH_ASSERT
offkit extract a/cuda --kind ptx -o a.ptx
same "$(parts 1 a.ptx changed.ptx)" 'changed kernel (anonymous namespace)::hidden(int*)'
