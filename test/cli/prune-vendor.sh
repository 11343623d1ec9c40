# The vendors' own libraries.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
rocrand=$SYSTEM_LIB/librocrand.so.1 cublas=$CUDA_LIB/libcublas.so
need cuobjdump patchelf python3 "$rocrand" "$cublas"

# What check says of each GPU.
answers() {
    { offkit check --json "$@" || true; } | jq -c '[.files[].gpus[] | .verdict, .containers]'
}

version() { # LIBRARY FUNCTION ARGUMENTS
    LD_LIBRARY_PATH=$CUDA_LIB python3 -c "from ctypes import *
number = c_int()
assert CDLL('$1').$2($3 byref(number)) == 0
print(number.value)"
}

offkit prune "$cublas" --gpu sm_89 -o blas.so --json >report
jq -e '.files[0] | .old_size - .new_size > 0.99 * .dropped_size and .pinned_containers == 0' report >/dev/null
is_sound "$cublas" blas.so sm_89
same "$(checksums blas.so --gpu sm_89)" "$(checksums "$cublas" --gpu sm_89)"
same "$(cuobjdump -lelf -lptx blas.so | wc -l)" "$(jq '[.files[].images[] | select(.kept)] | length' report)"
same "$(answers blas.so --gpu sm_89)" "$(answers "$cublas" --gpu sm_89)"
offkit check blas.so >/dev/null
strip blas.so
patchelf --set-soname libsmall.so blas.so
same "$(version ./blas.so cublasGetProperty 0,)" "$(version "$cublas" cublasGetProperty 0,)"

offkit prune "$rocrand" --gpu gfx1030 -o rand.so >/dev/null
is_sound "$rocrand" rand.so gfx1030
same "$(checksums rand.so)" "$(checksums "$rocrand" --gpu gfx1030)"
same "$(answers rand.so --gpu gfx1030)" "$(answers "$rocrand" --gpu gfx1030)"
same "$(version ./rand.so rocrand_get_version '')" "$(version "$rocrand" rocrand_get_version '')"
if [[ $(readelf -d "$rocrand") == *libamdhip64.so.5* ]]; then
    refuses 'HIP 5 or older, which cannot read compressed' offkit prune "$rocrand" --gpu gfx1030 --compress -o none
fi
