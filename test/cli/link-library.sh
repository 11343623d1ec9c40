# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# A program takes from a multi-target library just the members and the target that it needs.
library "${FOR_CPU_AND_GPUS[@]}"
part main
build() { gcc "$@" device.o -L. -lparts "${OPENMP[@]}" -lomp -fuse-ld=lld "-B$LLVM_BIN" -o program; }

mkdir temporary
TMPDIR=$PWD/temporary exits 0 offkit link -v main.o -L. -lparts -o device.o
same "$(grep -o 'takes .*' err | xargs)" 'takes main.o takes ./libparts.a(offset.o) takes ./libparts.a(scale.o)'
same "$(ls -A temporary)" ''
same "$(images .triple device.o)" "$OPENMP_TARGET"
build main.o
same "$(./program)" 1035

# CPU objects need no module, and equal inputs give equal bytes.
OFFKIT_MODULE_DIR=/nowhere offkit link main.o libparts.a -o again.o
cmp device.o again.o

offkit link --emit images main.o libparts.a -o images
offkit wrap images -o again.o
cmp device.o again.o

# Only host code leads to the library's kernel, here by way of an archive without device code.
gcc -DHOST_MAIN -c "$INPUTS/link.c" -o host.o
gcc -DRELAY -c "$INPUTS/link.c" -o relay.o
ar rcT librelay.a relay.o
offkit link --target "$OPENMP_TARGET" host.o librelay.a libparts.a -o device.o
build host.o librelay.a
same "$(./program)" 4006

# A linker script leads there too.
echo '/* both */ GROUP ( "librelay.a", AS_NEEDED(-lparts) )' >libboth.so
offkit link --target "$OPENMP_TARGET" host.o -L. -lboth -o again.o
cmp device.o again.o
mkdir 'far away'
cp libboth.so 'far away/libfar.so'
echo 'SEARCH_DIR("far away") INCLUDE libfar.so' >outer.ld
offkit link --target "$OPENMP_TARGET" host.o -L. outer.ld -o included.o
cmp device.o included.o

exits 1 offkit link libparts.a -o none.o
has "$(cat err)" 'nothing uses the device code in libparts.a'
offkit link --target "$OPENMP_TARGET" -u sum_on_device libparts.a -o again.o
cmp device.o again.o

refuses "$OPENMP_TARGET: undefined device symbol 'missing', needed by libparts.a\(unused.o\)$" \
    offkit link main.o --whole-archive libparts.a -o none.o
refuses 'no device code for sm_70; there is code for' offkit link --target sm_70 main.o libparts.a -o none.o
refuses 'cannot find -labsent' offkit link main.o -labsent -o none.o
refuses 'is an input too' offkit link main.o libparts.a -o main.o
refuses 'is an input too' offkit link main.o -L. -lparts -o libparts.a
head -c 3000 libparts.a >cut.a
refuses 'cut.a: ' offkit link main.o cut.a -o none.o
echo 'INPUT(loop.so)' >loop.so
refuses 'without end' offkit link main.o loop.so -o none.o
