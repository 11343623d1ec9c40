# The last steps of package.sh: each way of getting offkit is tried as a user would try it.

# runs_main_job COMMAND INCLUDEDIR: the OpenMP example, away from any source tree.
runs_main_job() {
    local folder
    folder=$(mktemp -d -p "$SCRATCH")
    cp -r "$NAME/docs/examples/openmp" "$folder"
    ln -s "$1" "$folder/offkit"
    PATH=$folder:$PATH C_INCLUDE_PATH=$2 quietly bash "$folder/openmp/run.sh" "$folder/run"
    grep -qx 'y = 12 24 36 48 after 1 launch' "$SCRATCH/log" || die "$1 gives a wrong result"
}

compresses_alike() {
    local jobs
    for jobs in 1 4; do
        "$1" pack --format fatbin --compress large.ptx -j $jobs -o - | cmp - expected ||
            die "$1 compresses to other bytes than the package"
    done
}

verify_deb() {
    local usr=$SCRATCH/unpacked/usr
    ! dpkg-deb --field "$DEB" Depends | grep -Ei 'llvm|mlir' || die 'the package depends on LLVM'
    quietly apt-get install --simulate "$DEB"
    dpkg-deb --extract "$DEB" unpacked
    runs_main_job "$usr/bin/offkit" "$usr/include"

    cp -r "$usr/share/doc/offkit/examples" .
    PKG_CONFIG_PATH=$SCRATCH/unpacked/$LIBDIR/pkgconfig quietly make -C examples/make
    LD_LIBRARY_PATH=$LLVM_LIB quietly examples/make/jit-static examples/make/image.so
    LD_LIBRARY_PATH=unpacked/$LIBDIR quietly python3 examples/python/fatbin.py

    clang -fopenmp "-fopenmp-targets=$(uname -m)-unknown-linux-gnu" -foffload-lto -c \
        "$NAME/test/inputs/install-region.c" -o region.o
    quietly "$usr/bin/offkit" link region.o -o device.o
    [ ! -e "unpacked/$LIBDIR/offkit/offkit-mlir.so" ] ||
        OMP_TARGET_OFFLOAD=mandatory quietly "$usr/bin/offkit" run examples/mlir/saxpy.mlir
}

verify_static_binary() {
    ! readelf -dl "$STATIC" | grep -E 'NEEDED|INTERP' || die 'the static binary is not static'
    runs_main_job "$STATIC" "$SCRATCH/unpacked/usr/include"

    local refusal
    refusal=$(! OFFKIT_MODULE_DIR=unpacked/$LIBDIR/offkit "$STATIC" link region.o -o none.o 2>&1)
    [[ $refusal == *'statically linked'* ]] || die 'the static binary does not refuse a module'

    # Large enough for zstd to divide among its threads.
    { printf '.version 7.0\n.target sm_80\n.address_size 64\n' && seq -f '// %.0f' 4000000; } >large.ptx
    unpacked/usr/bin/offkit pack --format fatbin --compress large.ptx -o expected
    compresses_alike "$STATIC"
}

# This build also stands for a machine with neither LLVM nor zstd.
verify_git_url() {
    quietly git clone --depth 1 "file://$ROOT" clone
    cp -r zstd/source "clone/subprojects/$(sed -n 's/^directory = //p' clone/subprojects/zstd.wrap)"
    quietly meson setup clone/build clone --buildtype=plain "--prefix=$SCRATCH/from-git" --libdir=lib \
        -Dllvm=disabled -Dtests=disabled --force-fallback-for=libzstd
    quietly meson install -C clone/build
    rm -rf clone
    runs_main_job "$SCRATCH/from-git/bin/offkit" "$SCRATCH/from-git/include"
    ! { nm -g from-git/lib/liboffkit.a && readelf -d from-git/lib/liboffkit.so from-git/bin/offkit; } |
        grep -i zstd || die 'the built-in zstd shows from outside'
    compresses_alike from-git/bin/offkit
}
