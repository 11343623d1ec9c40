# What each of ./dev's tasks needs, and installing what is missing. Debian's packages are used where
# it has them, and conda-forge's for the vendors' tools and newer runtimes.

INSTALLED=''

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

update_index_once() {
    [ -n "${INDEX_IS_FRESH:-}" ] || as_root apt-get update -qq
    INDEX_IS_FRESH=yes
}

install_debian() {
    have dpkg-query || return 0
    local present package missing=()
    present=$(dpkg-query -W -f '${db:Status-Abbrev}${Package}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "ii $package" <<<"$present" || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    echo "dev: installing ${missing[*]}"
    update_index_once
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >/dev/null
    export INSTALLED=yes
    hash -r
}

# install_conda NAME PACKAGE...: into $VENDOR/NAME. Without micromamba, the tests that need it skip.
install_conda() {
    [ ! -e "$VENDOR/$1/.complete" ] && have micromamba || return 0
    echo "dev: installing ${*:2} from conda-forge into $VENDOR/$1"
    rm -rf "${VENDOR:?}/$1"
    micromamba create -y -q -p "$VENDOR/$1" -c conda-forge "${@:2}" >/dev/null
    touch "$VENDOR/$1/.complete"
}

# unpack_debian PACKAGE: into $VENDOR/PACKAGE, for one that conflicts with what is installed.
unpack_debian() {
    [ ! -e "$VENDOR/$1/.complete" ] && have dpkg-deb || return 0
    echo "dev: unpacking $1 into $VENDOR/$1"
    update_index_once
    rm -rf "${VENDOR:?}/$1"
    mkdir -p "$VENDOR/$1"
    (cd "$VENDOR/$1" && apt-get download -qq "$1" 2>/dev/null && dpkg-deb -x ./*.deb . && rm ./*.deb)
    touch "$VENDOR/$1/.complete"
}

# install_llvm PACKAGE...: N in a name stands for the release in use, or if that is too old to have
# liboffload, for the newest that Debian offers.
install_llvm() {
    have dpkg-query || return 0
    local version=$LLVM_VERSION
    if [ "${version:-0}" -lt 21 ]; then
        update_index_once
        version=$(apt-cache pkgnames liboffload- | sed -n 's/^liboffload-\([0-9]*\)-dev$/\1/p' | sort -n | tail -n 1)
        [ -n "$version" ] || { echo "dev: this system offers no liboffload-N-dev" >&2 && exit 1; }
        export LLVM_CONFIG=llvm-config-$version
    fi
    install_debian "llvm-$version" "${@//N/$version}"
    use_llvm
}

install_for_build() {
    install_debian gcc libc6-dev g++ meson ninja-build pkgconf libjson-c-dev liblz4-dev libmd-dev \
        libmpack-dev libxxhash-dev libzstd-dev zlib1g-dev
}

install_for_demo() {
    install_for_build
    install_llvm liboffload-N-dev
}

install_for_tests() {
    install_for_demo
    install_llvm clang-N clang-tools-N lld-N llvm-N-dev libomp-N-dev libclang-rt-N-dev \
        flang-N libmlir-N-dev mlir-N-tools
    install_debian jq libcmocka-dev mold elfutils patchelf time zstd python3 strace \
        cmake make man-db groff-base zsh fish chromium \
        clang-tools-16 clang-tools-19 lld-19 libomp5-19 \
        qemu-user libc6-dev-arm64-cross libgcc-12-dev-arm64-cross \
        libc6-dev-ppc64el-cross libgcc-12-dev-ppc64el-cross \
        libc6-dev-riscv64-cross libgcc-12-dev-riscv64-cross \
        libc6-dev-i386-cross libgcc-12-dev-i386-cross libc6-dev-s390x-cross libgcc-12-dev-s390x-cross \
        libamdhip64-dev libhsa-runtime-dev librocrand1
    install_conda cuda-tools cuda-cuobjdump cuda-nvprune
    install_conda cuda-12 'cuda-cudart=12.*' 'cuda-cudart-static=12.*'
    install_conda hip-6 hip-runtime-amd=6.3.3
    install_conda llvm-23 clang-23
    # OpenMP's device runtime for GPUs, the oldest headers that the module supports, and ROCm's bitcode.
    unpack_debian libomp-19-dev
    unpack_debian llvm-19-dev
    unpack_debian rocm-device-libs
}

install_for_lint() {
    install_llvm clang-format-N clang-tidy-N
    install_debian shellcheck
}

install_for_bench() {
    install_debian hyperfine librocsparse0
}
