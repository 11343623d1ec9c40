# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# Libraries that we did not build are whole, and the answers agree with cuobjdump's listing.
need cuobjdump "$CUDA_LIB"/libcublas.so.1[0-9] "$SYSTEM_LIB/librocrand.so.1"
cublas=$(echo "$CUDA_LIB"/libcublas.so.1[0-9])
rocrand=$SYSTEM_LIB/librocrand.so.1

# rocRAND's code objects have undefined symbols that nothing refers to.
exits 0 offkit check "$cublas" "$rocrand" "$CUDA_LIB/libcudadevrt.a"
same "$(answers 1 '[.verdict, .condition]' "$rocrand" --gpu gfx90a,gfx906,gfx1031)" \
    '["native",null] ["native","xnack-"] ["no",null]'

same "$(answers 1 '[.verdict, all(.gaps[]; .specialized), .containers.native]' "$cublas" --gpu 90)" \
    "[\"partial\",true,$(cuobjdump -lelf "$cublas" | grep -c '\.sm_90a\?\.')]"
kernel=$(jq -r '.files[0].gpus[0].gaps[0].kernels[0].name' out)
exits 0 offkit inspect "$cublas" --kernel "$kernel" --arch "$(jq -r .files[0].gpus[0].nearest out)"
exits 1 offkit inspect "$cublas" --kernel "$kernel" --gpu 90
same "$(answers 1 .verdict "$cublas" --gpu 60)" no
