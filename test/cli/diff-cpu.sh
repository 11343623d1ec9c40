# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/diff.sh
. "$INPUTS/diff.sh"

need clang ld.lld

# The device half of an OpenMP compilation, linked as the driver would link it.
build() {
    cached "$1.o" clang -O2 -fPIC -fopenmp -fopenmp-version=51 "-fopenmp-targets=$triple" \
        "--target=$triple" --offload-device-only -c "$INPUTS/diff.c" "${@:2}"
    clang -O2 -fPIC "--target=$triple" -c -x ir "$1.o" -o "$1.code" 2>/dev/null || cp "$1.o" "$1.code"
    if [ -n "$linker" ]; then $linker -shared -Bsymbolic "$1.code" -o "$1"; else mv "$1.code" "$1"; fi
}

helper='changed kernel caller, changed function helper'
for triple in x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu; do
    for linker in ld.lld ''; do
        check_each_change "$helper"
    done
done

# With the C library's start-up code, and a constant in the outlined body of a parallel loop.
triple=$OPENMP_TARGET linker=''
for name in base variant; do
    build "$name.rel" "$([ $name = base ] && echo -g0 || echo -DIN_LOOP=1.5)"
    cc -shared -Wl,-Bsymbolic "$name.rel" -o "$name"
done
same "$(parts 1 base variant)" 'changed kernel last'
build variant.rel -DROUNDS=9
cc -shared -Wl,-Bsymbolic variant.rel -o variant
same "$(parts 1 base variant)" 'changed kernel first'
