# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/diff.sh
. "$INPUTS/diff.sh"

cubin 80.cubin 80
cubin 90.cubin 90
cubin 90-changed.cubin 90 kernels.cu -DSCALE=3
code_object one.co gfx90a
code_object two.co gfx90a diff.cu
code_object two-changed.co gfx90a diff.cu -DWIDE=1.23456788

offkit pack --format fatbin -o plain 80.cubin 90.cubin
exits 0 offkit diff --strict plain plain
same "$(cat out)" 'The device code is the same: 2 images.'
offkit pack --format fatbin --compress -o packed 80.cubin 90.cubin
metadata_only plain packed compression
offkit pack --format fatbin -o reversed 90.cubin 80.cubin
metadata_only plain reversed order
offkit pack -o offload 80.cubin 90.cubin
metadata_only plain offload label
offkit pack --format bundle -o bundle one.co
offkit pack --format bundle --compress -o packed-bundle one.co
metadata_only bundle packed-bundle compression

offkit pack --format fatbin --compress -o changed 90-changed.cubin 80.cubin
same "$(parts 1 plain changed)" \
    'changed kernel void math::scale<double>(double*), changed kernel void math::scale<float>(float*)'
exits 0 offkit diff plain changed --gpu sm_86
exits 1 offkit diff plain changed --arch 'sm_9*'
refuses 'nothing was compared' offkit diff plain changed --arch sm_09

offkit pack --format fatbin -o fewer 80.cubin
exits 1 offkit diff plain fewer
has "$(cat out)" '^  removed image 1: cubin sm_90, '
has "$(cat out)" 'Images: 1 removed. Kernels: 5 removed.$'

# Images of one target are told apart by what they define, whatever their members are called.
mkdir old new
cp one.co old/a.co && cp two.co old/b.co && cp two-changed.co new/a.co && cp one.co new/c.co
ar rc old.a old/*.co
ar rc new.a new/*.co
ar rc backwards.a old/b.co old/a.co
metadata_only old.a backwards.a order
same "$(parts 1 old.a new.a)" 'changed kernel wide'

# Two equal thin archives differ when their members do.
rm new/c.co && cp one.co new/a.co && cp two-changed.co new/b.co
(cd old && ar rcT thin.a ./*.co) && cp old/thin.a new
same "$(parts 1 old/thin.a new/thin.a)" 'changed kernel wide'

# Host code is no device code.
for number in 1 2; do
    echo "int number = $number;" | cc -c -x c - -o host.o
    offkit embed host.o one.co -o "fat$number.o"
done
metadata_only fat1.o fat2.o host

# Folders: files pair up by path, and libraries also across versions.
mkdir -p before/lib after/lib
cp plain before/lib/libx.so.1.2 && cp packed after/lib/libx.so.1.3
echo one >before/README && echo two >after/README && touch after/empty
exits 0 offkit diff before/ after
cp bundle after/new
exits 1 offkit diff --json before after
same "$(jq -r '[.files[] | "\(.change) \(.after)"] | join(", ")' out)" 'metadata after/lib/libx.so.1.3, added after/new'

# Bytes that offkit cannot see inside are compared as they are.
for number in 1 2; do
    echo "code $number" >blob
    offkit pack -o "opaque$number" --image=file=blob,triple=other-unknown-unknown,arch=x
done
same "$(parts 1 opaque1 opaque2)" 'changed other contents'

# A program for Windows cannot be searched, which in a folder is no reason to stop.
mkdir old/bin new/bin
printf 'MZ%099d' 1 >old/bin/run.exe && printf 'MZ%099d' 2 >new/bin/run.exe
exits 0 offkit diff old/bin new/bin
has "$(cat err)" 'run.exe: not compared'

head -c 2000 plain >after/cut
refuses 'after/cut.*truncated' offkit diff before after
refuses 'is a folder' offkit diff before plain
refuses 'cannot open' offkit diff plain missing
refuses 'two files' offkit diff plain
