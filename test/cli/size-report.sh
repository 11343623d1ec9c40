# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

cubin 80.cubin 80
cubin 90.cubin 90
cubin other.cubin 90 kernels.cu -DSCALE=3
offkit pack --format fatbin -o plain 80.cubin 90.cubin
offkit pack --format fatbin --compress -o packed 90.cubin other.cubin

exits 0 offkit size plain --by kernel
has "$(cat out)" '^ *STORED +SHARE +UNPACKED +COUNT +KERNEL$'
has "$(cat out)" '%  #{12} .* 2  '
has "$(cat out)" ' void math::scale<float>\(float\*\)$'
has "$(cat out)" '100.0% .* total$'
has "$(LC_ALL=C.UTF-8 offkit size plain)" '████████████'
has "$(offkit size plain --by KERNEL --top 1)" '\(4 more\)$'

# Copies are found however they are stored. An image of the same size is no copy.
same "$(wc -c <other.cubin)" "$(wc -c <90.cubin)"
same "$(offkit size --json --duplicates plain packed | jq -c '[.duplicates[] | .target, .wasted, (.copies[] | .path, .index)]')" \
    "[\"sm_90\",$(wc -c <90.cubin),\"plain\",1,\"packed\",0]"
has "$(offkit size -d plain packed)" '^Duplicates: 1 image'
has "$(offkit size -d plain)" '^Duplicates: 0 images'

exits 0 offkit size --json plain --gpu 8.6
same "$(jq -c '[.prune | .dropped_images, .dropped_size]' out)" "[1,$(wc -c <90.cubin)]"
offkit prune plain --gpu 8.6 -o pruned >/dev/null
same "$(jq .prune.saved_size out)" $(($(wc -c <plain) - $(wc -c <pruned)))
has "$(offkit size plain --gpu 8.6)" '^Pruning for 8.6 would drop 1 image and save'
exits 1 offkit size plain --gpu sm_75

echo 'int host;' | cc -c -x c - -o host.o
exits 1 offkit size host.o
refuses 'view.*colour' offkit size plain --by colour
refuses 'given twice' offkit size plain --by arch,arch
refuses 'cannot open' offkit size plain missing
refuses 'is an input too' offkit size plain --html plain

# In a folder, a damaged file is reported and the others are still counted.
mkdir tree && cp plain tree && head -c 1000 plain >tree/cut
exits 2 offkit size --json tree
has "$(cat err)" 'tree/cut.*truncated'
same "$(jq -c '[.stored_size, .device.count]' out)" "[$(cat tree/* | wc -c),2]"
