# shellcheck shell=bash
# The floor is the listing that has the same facts in it.
for library in "$CUDA_LIB"/libcusparse.so "$SYSTEM_LIB"/librocsparse.so.0; do
    [ -e "$library" ] || continue
    name=$(basename "${library%%.so*}")
    row "size by arch, $name" "offkit size $library" '' '' inspect "offkit inspect $library"
    row "size by kernel, $name" "offkit size --by kernel $library" '' '' \
        'inspect --kernels' "offkit inspect --kernels $library"
    row "size --html, $name" "offkit size --html result.html $library"
done
cubin k.cubin 80
row 'size by kernel, one cubin' 'offkit size --by kernel k.cubin' '' '' 'inspect --kernels' 'offkit inspect --kernels k.cubin'
row 'API: offkit_size, libcusparse' "$(api size "$CUDA_LIB/libcusparse.so")"
