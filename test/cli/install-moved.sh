# An installation works wherever it is moved, and exports just what its headers declare.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/install.sh
. "$INPUTS/install.sh"
need readelf nm
install_and_move
same "$(find stage ! -type d)" ''
same "$(command -v offkit)" "$PREFIX/bin/offkit"
same "$(offkit --version)" "offkit $(pkg-config --modversion offkit)"
same "$(ls "$PREFIX/include/offkit")" "$(ls "$ROOT/include/offkit")"
ls "$PREFIX"/share/{man/man1/offkit{,-wrap}.1,bash-completion/completions/offkit} \
    "$PREFIX"/share/{zsh/site-functions/_offkit,fish/vendor_completions.d/offkit.fish} >/dev/null
exits 1 grep -rF -e "$(build_option prefix)/" -e "$ROOT" "$LIBDIR"/{cmake,pkgconfig} "$PREFIX/share"

printf '#include "%s"\n' "$PREFIX"/include/offkit/*.h | cc -E -P "-I$PREFIX/include" - | tr '\n;' ' \n' |
    sed -n 's/.*visibility("default"))) [^(]*\b\(offkit_[a-z0-9_]*\)(.*/\1/p' | sort >declared
has "$(cat declared)" '^offkit_wrap$'
diff declared <(nm -g --defined-only --format=just-symbols "$LIBDIR/liboffkit.a" | grep -v ^___asan_ | sort)
diff declared <(nm -D --defined-only "$LIBDIR/liboffkit.so" | sed '/ A OFFKIT_/d; s/.* T \(.*\)@@OFFKIT_.*/\1/' | sort)
has "$(readelf -d "$LIBDIR/liboffkit.so")" 'soname: \[liboffkit.so.0\]'
lacks "$(readelf -d "$LIBDIR/liboffkit.so" "$PREFIX/bin/offkit" | grep -E "NEEDED|PATH")" "LLVM|MLIR|$BUILD"

same "$(realpath "$(offkit --print-wrapper-dir)/clang-linker-wrapper")" "$(realpath "$PREFIX/bin/offkit")"
same "$(cd "$BUILD/lib" && find . -name 'offkit-*.so' -type f -printf '%f\n' | sort)" \
    "$(find "$LIBDIR" -name 'offkit-*.so' -printf '%f\n' | sort)"

# The command and the shared library each find the moved module, and no other.
need clang "$LIBDIR/offkit/offkit-llvm.so" "$LLVM_LIB/libomptarget.so"
clang -O1 -fopenmp "-fopenmp-targets=$OPENMP_TARGET" -foffload-lto -c "$INPUTS/install-region.c" -o region.o
# shellcheck disable=SC2046,SC2086
$CC $CFLAGS "$INPUTS/install-link.c" $(pkg-config --cflags --libs offkit) "-Wl,-rpath,$LIBDIR" -o link
offkit link region.o -o by-command.o
./link region.o by-library.o
for device in by-command.o by-library.o; do
    cc region.o $device "${OPENMP[@]}" -lomp -o region
    same "$(./region)" 42
done
: >"$LIBDIR/offkit/offkit-llvm.so"
refuses 'cannot load .*/moved/.*offkit-llvm.so' offkit link region.o -o none.o
exits 1 ./link region.o none.o
has "$(cat err)" 'cannot load .*/moved/.*offkit-llvm.so'

need "$LIBDIR/offkit/offkit-mlir.so"
cp "$BUILD/lib/llvm/offkit-llvm.so" "$LIBDIR/offkit"
same "$(offkit run "$ROOT/docs/examples/mlir/saxpy.mlir")" 'y[999] = 2997'
: >"$LIBDIR/offkit/offkit-mlir.so"
refuses 'cannot load .*/moved/.*offkit-mlir.so' offkit run "$ROOT/docs/examples/mlir/saxpy.mlir"
