# shellcheck shell=bash
# Reading the vendors' libraries, and compressing a bundle of their code.
need cuobjdump "$SYSTEM_LIB/librocsparse.so.0"
for library in cublasLt cublas cusparse cusolver cufft curand nccl; do
    row "list lib$library" "offkit inspect $CUDA_LIB/lib$library.so" 'cuobjdump -lelf' "cuobjdump -lelf $CUDA_LIB/lib$library.so"
done
row 'API: offkit_open, libcublasLt' "$(api open "$CUDA_LIB/libcublasLt.so")"

cached small.o nvcc -c -gencode 'arch=compute_80,code=[sm_80,sm_86]' "$INPUTS/kernels.cu"
row 'list a small object' 'offkit inspect small.o' 'cuobjdump -lelf' 'cuobjdump -lelf small.o' 'any program' /bin/true
row 'extract a cubin from it' 'offkit extract small.o --gpu sm_86 -o result' 'cuobjdump -xelf' \
    'cuobjdump -xelf sm_86 small.o' cp 'cp small.o result'

cusparse=$CUDA_LIB/libcusparse.so
cc -O2 -pthread "$BENCH/floor.c" -lzstd -o floor
offkit inspect --json --kind cubin "$cusparse" |
    jq -r '.files[0].images[] | select(.compression == "zstd") | "\(.offset) \(.stored_size) \(.size)"' >frames
row "unpack libcusparse's cubins" "offkit unpack $cusparse --kind cubin -o result" \
    'cuobjdump -xelf all' "mkdir result && cd result && cuobjdump -xelf all $cusparse" \
    'zstd and write' "./floor $cusparse frames result"
row "unpack libcusparse's sm_90 cubins" "offkit unpack $cusparse --kind cubin --arch sm_90 -o result" \
    'cuobjdump -xelf sm_90' "mkdir result && cd result && cuobjdump -xelf sm_90 $cusparse"
row "libcusparse's kernels and resources" "offkit inspect --kernels --kind cubin $cusparse" \
    'cuobjdump -res-usage' "cuobjdump -res-usage $cusparse" zstd "./floor $cusparse frames"
row 'API: the symbols of all libcusparse' "$(api symbols "$cusparse")"

rocsparse=$SYSTEM_LIB/librocsparse.so.0
row 'list librocsparse' "offkit inspect $rocsparse" 'llvm-readobj --offloading' "llvm-readobj --offloading $rocsparse"
row 'unpack librocsparse' "offkit unpack $rocsparse -o result" 'llvm-objdump --offloading' \
    "mkdir result && ln -s $rocsparse result/lib.so && llvm-objdump --offloading result/lib.so" cp "cp $rocsparse result"

# The library's largest bundle.
indices=$(offkit inspect --json "$rocsparse" | jq -r '.files[0].images | group_by(.container_index) | max_by(map(.size) | add) | map(.index) | join(",")')
offkit unpack "$rocsparse" --index "$indices" -o parts
offkit pack --manifest parts/manifest.json -o plain
files=$(jq -r '[.containers[0].images[].file | values | "parts/" + .] | join(" ")' parts/manifest.json)
ids=$(jq -r '[.containers[0].images[] | select(.file).id] | join(",")' parts/manifest.json)
bundler="clang-offload-bundler -type=o -bundle-align=4096 -compress -targets=host-$OPENMP_TARGET-,$ids -input=/dev/null ${files//parts/-input=parts}"
$bundler -output=theirs
offkit pack --format bundle --compress plain -o ours
sizes=$(awk "BEGIN { printf \"%d MB bundle (%.1f%% of the peer's size)\", $(stat -c %s plain) / 1e6, 100 * $(stat -c %s ours) / $(stat -c %s theirs) }")
row "compress a $sizes" "offkit pack --format bundle --compress $files -o result" clang-offload-bundler "$bundler -output=result" \
    'zstd --long' 'zstd -q -3 --long -T0 plain -o result'
row 'extract the last image of that bundle' "offkit extract theirs --gpu ${ids##*--} -o result" clang-offload-bundler \
    "clang-offload-bundler -unbundle -type=o -targets=${ids##*,} -input=theirs -output=result"
row 'API: offkit_extract, the same' "$(api extract theirs)"
