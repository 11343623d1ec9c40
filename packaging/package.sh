#!/usr/bin/env bash
# Makes a source tarball of HEAD, and from that a .deb and a static binary, in build-package/.
# They are built and tried outside the checkout, and appear only if they work.
set -euo pipefail
shopt -s inherit_errexit dotglob
# shellcheck source=test/tools.sh
. "$(dirname "$0")/../test/tools.sh"
# shellcheck source=test/packages.sh
. "$ROOT/test/packages.sh"
# shellcheck source=packaging/verify.sh
. "$ROOT/packaging/verify.sh"

die() {
    echo "package: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$SCRATCH/log" 2>&1 || { tail -n 50 "$SCRATCH/log" >&2 && die "failed: $*"; }
}

make_tarball() {
    git -C "$ROOT" archive --prefix="$NAME/" HEAD | xz >"$TARBALL"
    tar -xf "$TARBALL"
}

# With the distribution's flags, into stage/.
build_for_debian() (
    cd "$NAME"
    eval "$(DEB_BUILD_MAINT_OPTIONS='hardening=+all optimize=+lto' dpkg-buildflags --export=sh)"
    quietly meson setup build --buildtype=plain --wrap-mode=nodownload --prefix=/usr \
        "--libdir=${LIBDIR#usr/}" -Dtests=disabled -Dllvm=enabled "-Dllvm_config=$LLVM_CONFIG"
    quietly meson install -C build --strip --destdir "$SCRATCH/stage"
)

add_documents() {
    local docs=stage/usr/share/doc/offkit
    mkdir -p "$docs"
    cp -r "$NAME"/docs/* "$NAME"/*.md "$docs"
    cp "$NAME/LICENSE" "$docs/copyright"
    gzip -9n stage/usr/share/man/man1/*
    # Debian's zsh looks in a folder of its own.
    mv stage/usr/share/zsh/{site-functions,vendor-completions}
}

# package_for MODULE LIBRARY: the package that has this library of LLVM's, if the module was built.
package_for() {
    [ -e "stage/$LIBDIR/offkit/offkit-$1.so" ] || return 0
    dpkg-query --search "$(realpath "$LLVM_LIB/$2")" | cut -d : -f 1
}

# Only the modules need LLVM and MLIR, so those are no dependency of the package.
make_deb() {
    local depends for_llvm for_mlir
    strip --strip-debug -D "stage/$LIBDIR/liboffkit.a"
    # dpkg-shlibdeps insists on a source package.
    mkdir -p debian stage/DEBIAN
    echo 'Source: offkit' >debian/control
    depends=$(dpkg-shlibdeps -O --warnings=0 stage/usr/bin/offkit "stage/$LIBDIR/liboffkit.so.$VERSION")
    for_llvm=$(package_for llvm libLLVM.so)
    for_mlir=$(package_for mlir libMLIR.so)
    cat >stage/DEBIAN/control <<END
Package: offkit
Version: $VERSION
Architecture: $ARCHITECTURE
Maintainer: ${DEBEMAIL:-$(git -C "$ROOT" log -1 --format='%an <%ae>')}
Installed-Size: $(du -sk --apparent-size stage/usr | cut -f 1)
Depends: ${depends#*=}
Recommends: $for_llvm
Suggests: ${for_mlir:+$for_mlir, }lld-$LLVM_VERSION, liboffload-$LLVM_VERSION-dev, libjson-c-dev, liblz4-dev, libmd-dev, libmpack-dev, libzstd-dev, zlib1g-dev
Section: devel
Priority: optional
Description: wrap, pack, inspect and extract GPU device images
 offkit wraps device images into host objects that register them with
 libomptarget, CUDART or HIP. It also reads, writes, checks, compares and prunes
 LLVM offload binaries, clang offload bundles and NVIDIA fatbins.
 .
 This package has the command, the C library and its headers.
END
    echo "liboffkit 0 offkit (>= $VERSION)" >stage/DEBIAN/shlibs
    echo 'activate-noawait ldconfig' >stage/DEBIAN/triggers
    (cd stage && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    quietly dpkg-deb --root-owner-group --build stage "$DEB"
}

# Debian's libzstd.a has no threads, and without them zstd gives other bytes for large input. So the
# library is built from Debian's source, which apt fetches without a change to the system's lists.
build_zstd() (
    mkdir -p zstd/lists/partial
    cd zstd
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        "Origin: $(dpkg-vendor --query Vendor)" 'Created-By: Packages' | sort -u >sources.list
    local apt=(apt-get -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
    quietly "${apt[@]}" update
    quietly "${apt[@]}" source libzstd
    mv libzstd-*/ source
    cp "../$NAME/subprojects/packagefiles/zstd/meson.build" source
    quietly meson setup build source --buildtype=release
    quietly ninja -C build
)

# The command's own objects, linked again.
make_static_binary() {
    local libraries
    read -ra libraries < <(PKG_CONFIG_PATH=stage/$LIBDIR/pkgconfig pkg-config --static --libs offkit)
    quietly cc -O2 -flto=auto -static -s -Wl,-z,relro,--wrap=dlopen,--wrap=dlerror -o "$STATIC" \
        "$NAME"/build/tools/offkit/offkit.p/*.o "$NAME/packaging/no_dlopen.c" -Lzstd/build "${libraries[@]}"
}

install_for_demo
install_debian dpkg-dev git make xz-utils
install_llvm llvm-N-dev libmlir-N-dev clang-N
update_index_once

git -C "$ROOT" diff --quiet HEAD || die 'the packages are made from HEAD; commit your changes first'
VERSION=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$ROOT/meson.build")
NAME=offkit-$VERSION
ARCHITECTURE=$(dpkg --print-architecture)
LIBDIR=usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
SOURCE_DATE_EPOCH=$(git -C "$ROOT" log -1 --format=%ct)
export SOURCE_DATE_EPOCH
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
TARBALL=$SCRATCH/$NAME.tar.xz DEB=$SCRATCH/offkit_${VERSION}_$ARCHITECTURE.deb
STATIC=$SCRATCH/$NAME-$(uname -m)-static
umask 022
cd "$SCRATCH"

for step in make_tarball build_for_debian add_documents make_deb build_zstd make_static_binary \
    verify_deb verify_static_binary verify_git_url; do
    echo "package: ${step//_/ }"
    $step
done

rm -rf "$ROOT/build-package"
mkdir "$ROOT/build-package"
mv "$TARBALL" "$DEB" "$STATIC" "$ROOT/build-package"
cd "$ROOT/build-package"
sha256sum -- offkit* | tee SHA256SUMS
