# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# Bitcode on which LLVM aborts, exits or crashes is an error like any other.
need_module
need llvm-as ld.lld

module() { # TRIPLE BODY
    printf 'target triple = "%s"\n%s\n' "$1" "$2" | llvm-as --disable-verify -o bad.bc
}
link=(offkit link --device bad.bc -o none.o)

module "$OPENMP_TARGET" 'declare i32 @llvm.amdgcn.workitem.id.x()
define i32 @f() { %x = call i32 @llvm.amdgcn.workitem.id.x()  ret i32 %x }'
refuses 'LLVM failed.*(Cannot select|intrinsic)' "${link[@]}"

module "$OPENMP_TARGET" 'define void @f() { call void asm sideeffect "no such instruction", ""()  ret void }'
refuses "$OPENMP_TARGET: " "${link[@]}"

module "$OPENMP_TARGET" 'define i32 @f() { %x = add i32 %y, 1  %y = add i32 %x, 1  ret i32 %x }'
refuses 'the bitcode is not valid' "${link[@]}"

module "$OPENMP_TARGET" 'define void @f() { ret void }'
refuses "bad.bc: .*'f'.*multiply defined" "${link[@]}" --device bad.bc
refuses "unknown .*pass.*'nonsense'" "${link[@]}" --passes nonsense

# Damage anywhere gives a listing or an error, and never a signal.
part main -flto -foffload-lto
size=$(stat -c %s main.o)
for i in {1..24}; do
    cp main.o damaged.o
    poke damaged.o $((size * i / 25)) 4 $((i * 2654435761))
    status=0
    offkit inspect --kernels damaged.o >/dev/null 2>&1 || status=$?
    ((status <= 2)) || fail "status $status for damage at $((size * i / 25))"
done
