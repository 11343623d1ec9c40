# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

# Each is refused with its place, including what would crash MLIR or LLVM.
bad() { # REGEX, with the module on standard input
    cat >bad.mlir
    refuses "bad.mlir:$1" offkit compile bad.mlir -o bad.o "${@:2}"
}
region() { # TYPE CAPTURE, with the body on standard input from line 4 on
    echo 'llvm.func @f(%x: !llvm.ptr) {'
    echo "%m = omp.map.info var_ptr(%x : !llvm.ptr, $1) map_clauses(to) capture($2) -> !llvm.ptr"
    echo 'omp.target map_entries(%m -> %p : !llvm.ptr) {'
    cat
    printf 'omp.terminator\n}\nllvm.return\n}\n'
}
loop() { # TYPE CLAUSES
    printf '%%c = llvm.mlir.constant(1 : %s) : %s\nomp.wsloop %s {\n' "$1" "$1" "$2"
    printf 'omp.loop_nest (%%i) : %s = (%%c) to (%%c) step (%%c) { omp.yield }\n} %s\n' "$1" "${3:-}"
}

bad '1:14: expected' <<<$'llvm.func @f(\n}'
bad "1:25: 'llvm.return' op" <<<'llvm.func @g() -> i32 { llvm.return }'
region i32 ByRef <<<'"my.op"() : () -> ()' | bad "4:1: 'my.op' has no lowering"
region i32 ByRef <<<'%t = tensor.empty() : tensor<4xf32> "my.use"(%t) : (tensor<4xf32>) -> ()' | bad "4:6: 'tensor.empty' has no lowering"
region '!llvm.array<4 x i64>' ByCopy </dev/null | bad '2:6: only what fits in a pointer'
region i32 ByRef <<<'omp.target { omp.terminator }' | bad '4:1: a region must be in a function, and in no other'
region i32 ByRef <<<'omp.taskwait nowait' | bad '4:1: not yet implemented'
loop i16 '' | region i32 ByRef | bad '6:1: a worksharing loop must count in'
loop i32 'linear(%p = %c : !llvm.ptr)' '{linear_var_types = [i32]}' | region i32 ByRef |
    bad "5:1: cannot translate this 'omp.wsloop' for $OPENMP_TARGET: MLIR failed"
bad "2:1: cannot translate this 'nvvm.barrier0' for the host" <<<$'llvm.func @f() {\nnvvm.barrier0\nllvm.return\n}'
region i32 ByRef <<<'llvm.inline_asm has_side_effects "no such instruction", "" : () -> ()' |
    bad "4:1: cannot translate this 'llvm.inline_asm' for the host"
region i32 ByRef <<<'nvvm.barrier0' | bad "4:1: cannot translate this 'nvvm.barrier0' for amdgcn" --offload-arch gfx90a --emit image
printf 'ML\xefR\x0d\x00\x01\x02' | bad ' '
{ printf 'module attributes {a.b = ' && head -c 300000 /dev/zero | tr '\0' '['; } | bad ' MLIR failed'
region i32 ByRef </dev/null | bad " cannot compile for 'z80'" --offload-arch z80
for gpu in gfx999 sm_99; do
    region i32 ByRef </dev/null | bad " LLVM 22 cannot generate code for $gpu" --offload-arch $gpu
done

echo 'llvm.func @f()' >bad.mlir
refuses "no function 'main'" offkit run bad.mlir
echo 'llvm.func @absent() llvm.func @main() { llvm.call @absent() : () -> () llvm.return }' >bad.mlir
refuses 'bad.mlir: .*absent' offkit run bad.mlir
OFFKIT_MODULE_DIR=$PWD refuses 'libmlir-22-dev' offkit run bad.mlir
