# Inputs, outputs, folders, and what is refused.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"

build_recorder
hip_unit unit.o 1 gfx906,gfx90a,gfx1030
hip_unit other.o 2 gfx906
gcc -shared unit.o "${RECORDER[@]}" -o lib.so
gcc -shared other.o "${RECORDER[@]}" -o other.so
cp lib.so original.so

umask 027
exits 0 offkit prune lib.so --gpu gfx90a,gfx942 -o small.so
has "$(cat out)" '^lib.so: [0-9.]+ KiB -> [0-9.]+ KiB, saved'
has "$(cat out)" 'drop +amdgpu +gfx1030 +1'
has "$(cat out)" 'no code for gfx942'
same "$(stat -c %a small.so)" 750
offkit prune unit.o --gpu gfx90a -o small.o >/dev/null
same "$(stat -c %a small.o)" 640
offkit prune - --gpu gfx90a -o - <lib.so | cmp - small.so
same "$(offkit prune lib.so --gpu gfx90a --in-place --dry-run --json | jq .new_size)" "$(size_of small.so)"
cmp lib.so original.so

refuses 'is the input; use --in-place' offkit prune lib.so --gpu gfx90a -o ./lib.so
refuses 'no output is given' offkit prune lib.so --gpu gfx90a
refuses 'no GPU is given' offkit prune lib.so -o none
refuses 'gfx' offkit prune lib.so --gpu gfx90a,radeon -o none
refuses 'all would be lost' offkit prune lib.so --gpu gfx942 --in-place
exits 1 offkit prune load --gpu gfx90a -o none
head -c 20000 lib.so >cut.so
refuses truncated offkit prune cut.so --gpu gfx90a -o none
llvm-objcopy --add-section .rocm_kpack_ref=/dev/null lib.so kpack.so
refuses kpack offkit prune kpack.so --gpu gfx90a -o none
hip_compile windows.obj kernels.hip --target=x86_64-pc-windows-msvc --offload-arch=gfx906,gfx90a -fno-PIC
mkdir foreign
ar rcS foreign/mixed.a unit.o windows.obj
refuses 'windows.obj: only ELF hosts' offkit prune windows.obj --gpu gfx90a --in-place
exits 2 offkit prune foreign --gpu gfx90a --in-place
has "$(cat err)" 'mixed.a.windows.obj.: only ELF hosts .* left as it is'
refuses 'cannot write' bash -c 'ulimit -f 20 && exec offkit prune lib.so --gpu gfx90a --in-place'
cmp lib.so original.so

# In place, a link is followed, and a program that has the file open keeps the old one.
chmod 604 lib.so
ln -s lib.so link.so
exec 3<lib.so
offkit prune link.so --gpu gfx90a --in-place >/dev/null
cmp lib.so small.so
cmp - original.so <&3
same "$(stat -c '%a' lib.so) $(readlink link.so)" '604 lib.so'
before=$(stat -c %i lib.so)
offkit prune lib.so --gpu gfx90a --in-place >/dev/null
same "$(stat -c %i lib.so)" "$before"

mkdir -p tree/{lib,empty}
cp original.so tree/lib/a.so
ln tree/lib/a.so tree/z.so
ln -s lib/a.so tree/link.so
ln -s /nowhere tree/dangling
cp other.so tree/other.so
echo 'print(1)' >tree/script.py
: >tree/__init__.py
touch -d 2020-01-01 tree/script.py
chmod 555 tree/lib/a.so tree/empty
listing() {
    (cd "$1" && find . -printf '%p %y %m %n %l\n' | sort && stat -c %Y script.py)
}

refuses 'inside' offkit prune tree --gpu gfx90a -o tree/lib/copy
refuses 'exists' offkit prune tree/lib --gpu gfx90a -o tree
exits 2 offkit prune tree --gpu gfx942 -o none
has "$(cat err)" 'no file in it could be pruned'
lacks "$(ls -A)" '^none|^.offkit'
exits 0 offkit prune tree/ --gpu gfx90a -o copy/
has "$(cat err)" 'other.so: none of its GPU code .* left as it is'
same "$(listing copy)" "$(listing tree)"
cmp copy/z.so small.so
cmp copy/other.so other.so
cmp tree/z.so original.so
exits 0 offkit prune tree --gpu gfx90a --in-place --json
same "$(jq -c '[.files[] | .changed]' out)" '[true,null]'
same "$(listing tree)" "$(listing copy)"
diff -r --no-dereference tree copy

# Damage in one file is an error, and does not stop the rest.
cp cut.so tree/cut.so
cp original.so tree/late.so
exits 2 offkit prune tree --gpu gfx90a --in-place
cmp tree/cut.so cut.so
cmp tree/late.so small.so
