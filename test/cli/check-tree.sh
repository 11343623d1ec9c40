# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# Folders: only files with device code are shown, and no failure is passed over.
cubin 80.cubin 80
mkdir -p tree/a tree/b none
cp 80.cubin tree/a/kernels
code_object tree/b/$'amd\e[2J' gfx1030
echo 'int f(void) { return 1; }' >tree/a/f.c
gcc -c tree/a/f.c -o tree/a/f.o
clang -c -emit-llvm tree/a/f.c -o tree/a/f.bc
touch tree/empty
{ printf MZ && head -c 200 /dev/zero; } >tree/launcher.exe
cp tree/a/f.o none

exits 1 offkit check --gpu 80 tree
same "$(head -n 3 out)" 'sm_80   FILE
native  tree/a/kernels
no      tree/b/amd\x1b[2J'
has "$(cat out)" '^No device code in 4 other files, and 1 for other systems'
same "$(cat err)" ''
cp out many
exits 1 offkit check --gpu 80 tree -j 1
cmp out many
exits 0 offkit check tree --json
same "$(jq -c '[.files[].verdict, .without_code, (.skipped | length)]' out)" '["whole","whole",4,1]'
same "$(answers 0 .verdict tree --gpu 80 --runtime cuda)" native

# Finding nothing is a "no", but a named file without device code does not spoil a "yes".
exits 1 offkit check --gpu 80 none
same "$(cat out)" 'No device code in 1 file.'
same "$(answers 1 .verdict none/f.o --gpu 80)" none
same "$(answers 0 .verdict none/f.o - --gpu 80 <80.cubin)" 'none native'
exits 1 offkit check none/f.o

offkit pack --format fatbin 80.cubin -o whole.fatbin
cat whole.fatbin <(head -c 100 whole.fatbin) >tree/a/cut
same "$(answers 2 .verdict tree/a tree/a/f.c missing --gpu 80)" 'unknown native unknown unknown'
has "$(cat err)" '^offkit: tree/a/cut: .*truncated'
has "$(cat err)" '^offkit: tree/a/f.c: not a host file'
has "$(cat err)" '^offkit: missing: '

# More GPUs than fit side by side.
exits 1 offkit check --gpu "$(seq -s , 70 99)" 80.cubin
same "$(grep -E '80.cubin$' out | grep -Eow 'no|native' | wc -l)" 30
