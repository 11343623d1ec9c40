#!/usr/bin/env bash
# The commands in the README's table and in the packing manual work as they are written.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir
need clang
cubin k.cubin 80
cubin k90.cubin 90
ptx k.ptx 80
code_object b.hsaco gfx90a
cp k.cubin a.cubin
offkit wrap k.cubin k90.cubin k.ptx -o foo.o
cc -shared foo.o -o libfoo.so
cp libfoo.so libbar.so
clang -fopenmp -fopenmp-version=51 "-fopenmp-targets=$OPENMP_TARGET" -c "$INPUTS/regions.c" -o main.o
gcc -c "$INPUTS/empty.c" -o host.o
ar rc libparts.a host.o
cp "$ROOT"/docs/examples/mlir/*.mlir .
export LD_LIBRARY_PATH=$LLVM_LIB

run_each() {
    local command count=0
    while read -r command; do
        bash -c "$command" >/dev/null </dev/null || fail "$command"
        count=$((count + 1))
    done
    [ $count -ge "$1" ] || fail "only $count commands were found"
}

grep '^| .*`offkit ' "$ROOT/README.md" | grep -o '`offkit [^`]*`' | tr -d '`' | run_each 11
cmp blob k90.cubin
same "$(images .arch small.so)" sm_90

rm -r parts
cp k90.cubin a.cubin
grep '^offkit ' "$ROOT/docs/pack.md" | run_each 6
cmp k.fatbin again.fatbin
cmp k.cubin k90.cubin
