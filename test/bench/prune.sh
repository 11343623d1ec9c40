# shellcheck shell=bash
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"

prune_library() { # PATH GPU
    [ ! -e "$1" ] || row "prune ${1##*/} for $2" "offkit prune $1 --gpu $2 -o result" '' '' cp "cp $1 result"
}
prune_library "$SYSTEM_LIB/librocsparse.so.0" gfx1030
prune_library "$CUDA_LIB/libcusparse.so" sm_90
prune_library "$CUDA_LIB/libcublasLt.so" sm_90

have nvcc && have nvprune || return 0
beside_nvprune() { # WORK FILE
    row "prune $1" "offkit prune $2 --gpu sm_80 -o result" nvprune "nvprune -arch sm_80 $2 -o result" \
        cp "cp $2 result"
}
cuda_unit unit.o 1 'sm_75 sm_80 sm_86 sm_90 sm_100 sm_120'
beside_nvprune 'an object with 6 cubins' unit.o
row 'API: offkit_prune, that object' "$(api prune unit.o)"
for i in {1..300}; do
    ln unit.o "member$i.o"
done
ar rcs units.a member*.o
beside_nvprune 'an archive of 300 such objects' units.a
ld -r --allow-multiple-definition member*.o -o merged.o
beside_nvprune 'one object merged from 300' merged.o
[ ! -e "$CUDA_LIB/libcudadevrt.a" ] || beside_nvprune libcudadevrt.a "$CUDA_LIB/libcudadevrt.a"
