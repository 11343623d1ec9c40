# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# `check` resolves each target of a static library without linking it.
undefined() {
    exits "$1" offkit check --json "${@:2}"
    jq -r '.files[].findings[] | "\(.member) \(.message)"' out | sort
}

library "${FOR_CPU_AND_GPUS[@]}"
same "$(OFFKIT_MODULE_DIR=/nowhere undefined 1 libparts.a)" "unused.o gfx90a: no member defines 'missing'
unused.o sm_80: no member defines 'missing'
unused.o $OPENMP_TARGET: no member defines 'missing'"
same "$(undefined 1 --arch 'sm_*' libparts.a)" "unused.o sm_80: no member defines 'missing'"
same "$(undefined 0 --allow 'miss*' libparts.a)" ''

# One target lacks a member's code.
part offset
llvm-ar r libparts.a offset.o
has "$(undefined 1 --allow missing libparts.a)" "scale.o gfx90a: no member defines 'offset'"
lacks "$(undefined 1 --allow missing libparts.a)" "$OPENMP_TARGET"

rdc main.o cuda main
ar rc libmain.a main.o
has "$(undefined 1 libmain.a)" "main.o sm_80: no member defines 'math::scale\(int\)'"
printf '\xef\xbb\xbf# from the caller\r\n\r\n  math::scale(int)  # a function\r\nfactor' >allowed
same "$(undefined 0 --allow-from allowed libmain.a)" ''
for language in cuda hip; do
    need_module
    rdc main.o $language main --offload-new-driver -foffload-lto
    ar r libmain.a main.o
    same "$(undefined 0 --allow-from allowed libmain.a)" ''
done
iconv -f utf-8 -t utf-16 allowed >wide
refuses 'wide: .* must be UTF-8' offkit check --allow-from wide libmain.a
refuses 'absent: cannot open' offkit check --allow-from absent libmain.a

# An object is expected to need others, and host bitcode is no device code.
offkit check main.o
clang -flto -DRELAY -c "$INPUTS/link.c" -o relay.o
llvm-ar rc libhost.a relay.o
lacks "$(offkit check libhost.a || true)" undefined
