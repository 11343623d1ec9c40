# shellcheck shell=bash
# `compile` beside LLVM's own tools, which are given offkit's CPU device runtime.
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
[ -e "$BUILD/lib/mlir/offkit-mlir.so" ] && have mlir-translate || return 0

chain() { # FILE LEVEL
    echo "bash $INPUTS/mlir-chain.sh $1 $2 $BUILD/lib/link/cpu_runtime/$(uname -m).o"
}
many_regions 1 1 >1.mlir
many_regions 1000 1 >1000.mlir
many_regions 4000 1 >4000.mlir
# Beating a chain that made a broken program would prove nothing.
eval "$(chain 1000.mlir 0)"
cc result.o result-wrapper.o "${OPENMP[@]}" -lomp -o program
./program

for regions in 1 1,000 4,000; do
    row "compile MLIR, $regions region$([ $regions = 1 ] || echo s), both at -O0" \
        "offkit compile ${regions/,/}.mlir -o result.o" 'LLVM tools' "$(chain "${regions/,/}.mlir" 0)"
done
row 'compile MLIR, 1,000 regions, both at -O2' 'offkit compile 1000.mlir -O2 -o result.o' \
    'LLVM tools, with opt' "$(chain 1000.mlir 2) opt"
row 'API: offkit_compile, 1 region' "$(api compile 1.mlir)"
row 'run MLIR, 1 region' 'offkit run 1.mlir' 'LLVM tools, cc, the program' \
    "$(chain 1.mlir 0) && cc result.o result-wrapper.o ${OPENMP[*]} -lomp -o result && ./result"
