# The Meson example builds offkit as a subproject, here without its modules.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/install.sh
. "$INPUTS/install.sh"
need meson ninja "$LLVM_LIB/libomptarget.so"
cp -r "$ROOT/docs/examples" .
mkdir -p examples/meson/subprojects/offkit
cp -r "$ROOT"/{meson.build,meson_options.txt,include,lib,packaging,subprojects,support,tools} \
    examples/meson/subprojects/offkit

CFLAGS=-pipe LDFLAGS='' meson setup build examples/meson "-Dllvm_config=$LLVM_CONFIG" --buildtype=plain \
    --force-fallback-for=offkit -Doffkit:llvm=disabled -Doffkit:werror=true >log
plan=$(ninja -C build -t commands saxpy jit)
has "$plan" 'subprojects/offkit/tools/offkit/offkit wrap '
has "$plan" '-o jit .*subprojects/offkit/lib/liboffkit.a'

# This build has no sanitizer, so the plain run has said all that there is to say of it.
! is_sanitized || exit 0
ninja -C build -j "$(nproc)" saxpy jit >log || fail "$(cat log)"
runs_examples build libimage.so jit
