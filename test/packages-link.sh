install_llvm flang-N
install_debian lld-19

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

# OpenMP's device runtime for GPUs, the oldest headers that the module supports, and ROCm's bitcode.
unpack_debian libomp-19-dev
unpack_debian llvm-19-dev
unpack_debian rocm-device-libs
