# Each public header stands alone, in each language, under strict warnings.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need gcc clang
for header in "$ROOT"/include/offkit/*.h; do
    name=${header##*/}
    printf '#include <offkit/%s>\n' "$name" "$name" >"${name%.h}.c"
    # launch.h is for programs that have libomptarget and no liboffkit.
    [[ $name = offkit.h || $name = launch.h ]] || has "$(cat "$ROOT/include/offkit/offkit.h")" "<offkit/$name>"
done

strict=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-qual -Wredundant-decls -Werror)
compilers=(gcc clang)
! is_sanitized || compilers=(gcc)
for compiler in "${compilers[@]}"; do
    compile=("$compiler" "${strict[@]}" "-I$ROOT/include" -fsyntax-only)
    "${compile[@]}" -std=c99 -Wstrict-prototypes ./*.c
    "${compile[@]}" -std=c11 -Wstrict-prototypes ./*.c
    "${compile[@]}" -std=c++11 -x c++ ./*.c
done

# C++ reaches the functions by their C names.
echo 'int main() { return *offkit_version() == 0; }' >>offkit.c
cc_with_offkit -x c++ offkit.c -o from-c++
./from-c++
