# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/diff.sh
. "$INPUTS/diff.sh"

build() {
    code_object "$1" "$gpu" diff.cu "${@:2}"
}

for gpu in gfx90a gfx1201; do
    check_each_change 'changed kernel caller, changed function helper(float)'
    build variant -DEXTRA
    same "$(parts 1 base variant)" 'added kernel extra, added variable spare'
done

gpu=gfx90a
build base -emit-llvm
build variant -emit-llvm -DIN_CODE=4.25f
same "$(parts 1 base variant)" 'changed kernel first'
build variant -emit-llvm -DIN_TABLE=6
same "$(parts 1 base variant)" 'changed other module'

build base
build variant -DIN_HELPER=8.5f
exits 1 offkit diff base variant
has "$(cat out)" 'callee changed +kernel .* caller$'
has "$(cat out)" 'Images: 1 changed. Kernels: 1 changed.$'

# Limits let code change, until it grows or spills.
exits 0 offkit diff base variant --max-growth 0 --no-new-spills
build slow -O0
exits 1 offkit diff base slow --max-growth 10%
has "$(cat err)" 'grew by more than 10%'
exits 0 offkit diff base slow --max-growth 1000
exits 1 offkit diff base slow --no-new-spills
has "$(cat err)" 'last has more spills or stack on gfx90a'
exits 0 offkit diff slow base --no-new-spills --max-growth 0
exits 0 offkit diff base variant --kernel wide
refuses 'needs a percentage' offkit diff base slow --max-growth lots

# A change between the kernels belongs to none of them, and is reported beside one that does.
read -r start < <(llvm-readelf -SW base | sed -n 's/.* \.text  *PROGBITS  *[0-9a-f]* \([0-9a-f]*\) .*/\1/p')
poke variant $((0x$start + 252)) 4 1
has "$(parts 1 base variant)" 'changed kernel caller, .*other .text$'
