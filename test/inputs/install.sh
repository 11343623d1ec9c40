# What the tests of the installation share.

RESULT='y = 12 24 36 48'
# The examples are built as the library was. The runtime leaks on its own account.
export CC=${BUILD_CC:-cc} CFLAGS=${SANITIZE:+-fsanitize=$SANITIZE} LDFLAGS=${SANITIZE:+-fsanitize=$SANITIZE}
export ASAN_OPTIONS=detect_leaks=0
# Meson points this at the build.
unset LD_LIBRARY_PATH

build_option() {
    jq -r --arg name "$1" '.[] | select(.name == $name).value' "$BUILD/meson-info/intro-buildoptions.json"
}

# Installs the build, moves it to $PREFIX, which it has never heard of, and makes it the one in use.
install_and_move() {
    need meson pkg-config
    meson install -C "$BUILD" --no-rebuild --quiet --destdir "$WORK/stage"
    PREFIX=$WORK/moved
    LIBDIR=$PREFIX/$(build_option libdir)
    mv "stage$(build_option prefix)" "$PREFIX"
    export PATH=$PREFIX/bin:$PATH PKG_CONFIG_PATH=$LIBDIR/pkgconfig
}

# runs_examples FOLDER IMAGE JIT...: the programs that an example project has built there.
runs_examples() {
    local jit
    same "$("$1/saxpy")" "$RESULT after 1 launch"
    for jit in "${@:3}"; do
        same "$(LD_LIBRARY_PATH=$LLVM_LIB${LIBDIR:+:$LIBDIR} "$1/$jit" "$1/$2")" "$RESULT"
    done
}
