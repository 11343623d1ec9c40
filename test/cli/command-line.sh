#!/usr/bin/env bash
# The contract that every command keeps, and the look of inspect.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
cubin k.cubin 80
code_object k.hsaco gfx90a:sramecc+:xnack-
offkit pack --format fatbin --compress k.cubin -o k.fatbin

same "$(offkit inspect --json k.fatbin | jq -c '[.version, (.files[0] | .path, (.images[0] | del(.stored_size, .size)))]')" \
    '[1,"k.fatbin",{"index":0,"container":"fatbin","container_index":0,"runtime":"cuda","kind":"cubin","triple":"nvptx64-nvidia-cuda","arch":"sm_80","member":null,"section":null,"offset":80,"compression":"zstd","metadata":{}}]'
table=$(offkit inspect --kernels k.fatbin k.hsaco)
has "$table" '^ +0  fatbin  cuda +cubin  sm_80 .* KiB .* zstd$'
has "$table" '^ +[0-9]+ +512 +0  8 +void math::scale<double>\(double\*\)$'
has "$table" '^ +[0-9]+ +[0-9]+ +0 +0 +0  4\*2 8\*2 +saxpy$'
has "$table" '^ +16  constant  table$'
same "$(images '.kernels[].name' --kernels --kernel 'math::scale<f*' k.cubin)" _ZN4math5scaleIfEEvPT_

# Long and hostile names stay text, and tables stay within 100 columns.
name=$'\e[31m"é\xff'$(printf 'long%.0s' {1..40})
cp k.hsaco "$name"
ar rcS names.a "$name" k.fatbin
offkit pack "--image=file=$INPUTS/empty.c,triple=../../$name,arch=/$name" -o labels
table=$(offkit inspect names.a labels)
lacks "$table" $'\e|\xff'
has "$table" '\\x1b\[31m'
[ "$(LC_ALL=C.UTF-8 wc -L <<<"$table")" -le 100 ]
offkit inspect --json names.a labels | python3 -m json.tool >/dev/null
offkit unpack labels -o parts
has "$(cd parts && echo labels*)" '^labels\.0\.[A-Za-z0-9_]+\.bin$'
sed -i 's|"file": "|&../parts/|' parts/manifest.json
refuses "outside the manifest's folder" offkit pack --manifest parts/manifest.json -o out.bin

# Colour only on a terminal.
need script
has "$(TERM=xterm script -qc 'offkit inspect k.cubin' /dev/null)" $'\e\\[1m'
lacks "$(NO_COLOR=1 TERM=xterm script -qc 'offkit inspect k.cubin' /dev/null)" $'\e'

cp k.cubin 'with space.cubin'
printf '\xef\xbb\xbf--format fatbin\r\n\r\n"with space.cubin" @inner\r\n' >arguments
echo --compress >inner
offkit pack @arguments -o again
cmp again k.fatbin
echo @arguments >inner
refuses 'without end' offkit pack @arguments -o again

exits 1 offkit inspect k.cubin --arch 'gfx*'
exits 1 offkit inspect "$(command -v cat)"
exits 1 offkit unpack k.fatbin --kind ptx -o nothing
exits 2 offkit inspect missing k.cubin
has "$(cat out)" sm_80
refuses "unknown command 'frob'" offkit frob
refuses 'unknown or misused option --frob; see `offkit pack --help`' offkit pack --frob
refuses '--jobs needs a whole number' offkit inspect -j many k.cubin
refuses '--gpu is given twice' offkit extract k.fatbin --gpu sm_80 --gpu sm_90 -o out.bin
refuses 'add -o' offkit pack k.cubin

for command in $(offkit --help | awk '/^  [a-z]+  / { print $1 }'); do
    help=$(offkit "$command" --help)
    has "$help" "^  ([A-Z_]+=[a-z]+ )?offkit $command "
    [ "$(wc -L <<<"$help")" -le 100 ] || fail "the help of $command is too wide"
done
