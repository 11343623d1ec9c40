# shellcheck shell=bash
# `check` reads only headers unless something is missing, so `inspect` is its floor.

for pair in "gfx1030 $SYSTEM_LIB/librocsparse.so.0" "sm_90 $CUDA_LIB/libcusolver.so.12" \
    "sm_90 $CUDA_LIB/libcurand.so.10"; do
    library=${pair#* }
    [ ! -e "$library" ] || row "check ${library##*/} for ${pair%% *}" "offkit check --gpu $pair" \
        '' '' inspect "offkit inspect $library"
done

cubin k.cubin 80
row 'check one cubin for sm_80' 'offkit check --gpu sm_80 k.cubin' '' '' inspect 'offkit inspect k.cubin'
row 'API: offkit_check, libcusolver' "$(api check "$CUDA_LIB/libcusolver.so")"

library=$CUDA_LIB/libcublasLt.so.13
if [ -e "$library" ]; then
    ANY_STATUS=1 row 'check libcublasLt for sm_90, naming the missing kernels' \
        "offkit check --gpu sm_90 $library" 'cuobjdump -lelf' "cuobjdump -lelf $library"
    row 'check that libcublasLt is whole' "offkit check $library"
    ANY_STATUS=1 row "check CUDA's library folder for sm_90" "offkit check --gpu sm_90 $CUDA_LIB"
fi
