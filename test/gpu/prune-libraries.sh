# A pruned cuBLAS and cuRAND give the same bytes as the originals.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

need nvidia-smi nvcc "$CUDA_LIB/libcublas.so" "$CUDA_LIB/libcurand.so"
capabilities=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || skip 'there is no NVIDIA GPU'
export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0
gpu=$(head -n 1 <<<"$capabilities")

nvcc "$INPUTS/prune_libraries.cu" -lcublas -lcurand -o program
LD_LIBRARY_PATH=$CUDA_LIB:${LD_LIBRARY_PATH:-} ./program >expected
libraries=$(LD_LIBRARY_PATH=$CUDA_LIB ldd program | awk '/libcublas|libcurand/ { print $1 }')
same "$(wc -w <<<"$libraries")" 3

for option in '' --compress=lz4; do
    rm -rf small
    mkdir small
    for library in $libraries; do
        offkit prune "$CUDA_LIB/$library" --gpu "$gpu" $option -o "small/$library"
        [ "$(stat -c %s "small/$library")" -lt "$(stat -Lc %s "$CUDA_LIB/$library")" ]
    done
    path=$PWD/small:$CUDA_LIB:${LD_LIBRARY_PATH:-}
    same "$(LD_LIBRARY_PATH=$path ldd program | grep -c "$PWD/small/")" 3
    # Eager loading shows the driver every container, the fillers too.
    for loading in LAZY EAGER; do
        LD_LIBRARY_PATH=$path CUDA_MODULE_LOADING=$loading ./program | cmp - expected
    done
done
