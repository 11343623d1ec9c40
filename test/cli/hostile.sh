#!/usr/bin/env bash
# Input that is built to cost far more than its size is read in proportion to it, or refused.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need python3
python3 "$INPUTS/extreme.py" table-bombs backward-bundle shared-{image,value} \
    {hollow,absent,bundle}-sections long-section-name many-segments empty-objects

for file in table-bombs backward-bundle; do
    refuses 'may have 256 entries at most' capped offkit unpack $file -o parts
done
refuses 'overlaps another' capped offkit unpack shared-image -o parts
refuses 'more than 256 ELF program headers' capped offkit inspect --entries many-segments
exits 0 capped offkit inspect shared-value
exits 1 capped offkit inspect hollow-sections
exits 1 capped offkit inspect absent-sections
same "$(grep -c 'is absent' err)" 9000

exits 0 capped offkit inspect --json long-section-name
same "$(jq -c '[.files[0].images[].section | length] | [length, unique]' out)" '[2000,[1027]]'

capped offkit unpack bundle-sections -o parts
timeout 60 offkit pack --manifest parts/manifest.json -o again
same "$(images .arch again)" sm_80

# offkit does not write what it would not read.
for i in {1..256}; do echo "--image=file=$INPUTS/empty.c,triple=t,arch=a$i,kind=openmp"; done >labels
offkit pack --format bundle --compress --host none @labels -o full
same "$(images .arch full | wc -w)" 256
refuses 'may have 256 entries at most' offkit pack --format bundle --compress @labels -o too-full
long=$(printf %05000d 0)
refuses 'has over 4096 bytes' offkit pack --format bundle "--image=file=$INPUTS/empty.c,triple=t,arch=a$long,kind=openmp" -o long
refuses 'has over 4096 bytes' offkit pack --format bundle --text // --host "h$long" "$(head -n 1 labels)" -o long

refuses 'over 2 GiB of memory' capped offkit pack --manifest empty-objects -o result
sed -i '0,/"form"/s//"images": [], \/* "form": *\/\n&/' parts/manifest.json
refuses 'line [0-9]+: "images" is given twice' offkit pack --manifest parts/manifest.json -o result

# With little memory, the JSON parser is not the one to find out.
if ! is_sanitized; then
    { head -c 300000 empty-objects && echo ']}'; } >some-objects
    (ulimit -d 40000 && refuses 'out of memory' offkit pack --manifest some-objects -o result)
fi
