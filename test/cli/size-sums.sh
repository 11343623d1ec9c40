# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

cubin 80.cubin 80
cubin 90.cubin 90
ptx 80.ptx 80
code_object 90a.co gfx90a
code_object 1030.co gfx1030
hip_compile hip.o kernels.hip --offload-arch=gfx90a --offload-arch=gfx1030
hip_compile rdc.o kernels.hip --offload-arch=gfx90a -fgpu-rdc --no-offload-new-driver
offkit pack --format fatbin --compress -o fatbin 80.cubin 90.cubin 80.ptx
offkit pack --format bundle --compress -o bundle 90a.co 1030.co
echo 'int host;' | cc -c -x c - -o host.o
offkit embed host.o 80.cubin 90a.co -o fat.o
ar rc all.a host.o hip.o fat.o rdc.o
ar rcT thin.a host.o hip.o fat.o
mkdir -p tree/lib
cp all.a bundle tree/lib && cp fatbin host.o tree && echo words >tree/README && touch tree/empty
ln tree/fatbin tree/link && ln -s fatbin tree/symlink

# adds_up BYTES OPERAND...: so do the rows of every view, and the rows inside each row.
adds_up() {
    local view
    for view in arch kind file member section template kernel file,member,kind,arch,template,kernel; do
        offkit size --json --by $view "${@:2}"
    done | jq -s --argjson bytes "$1" -e 'length == 8 and all(.stored_size == $bytes) and
        (map(.size) | unique | length == 1) and all(.. | objects | select(.rows);
        .stored_size == (.rows | map(.stored_size) | add) and .size == (.rows | map(.size) | add))' >/dev/null ||
        fail "the rows of ${*:2} do not add up to $1"
}

bytes() {
    cat "$@" | wc -c
}

for file in 80.cubin 80.ptx fatbin bundle hip.o rdc.o fat.o all.a; do
    adds_up "$(bytes $file)" $file
done
adds_up "$(bytes thin.a host.o hip.o fat.o)" thin.a
adds_up "$(bytes all.a bundle fatbin host.o tree/README)" tree tree/lib
adds_up "$(bytes all.a)" all.a --gpu gfx90a --kernel 'math::*'

# row FILTER NAME OPERAND...
row() {
    offkit size --json "${@:3}" | jq -r --arg name "$2" "[.rows[] | select(.name == \$name or .content == \$name) | $1] | join(\" \")"
}

# Each row against a figure from elsewhere.
same "$(row '.size, .count' sm_90 fatbin)" "$(bytes 90.cubin) 1"
same "$(row .stored_size sm_90 fatbin)" "$(images .stored_size fatbin --arch sm_90)"
same "$(row .size gfx1030 bundle)" "$(bytes 1030.co)"
same "$(row .stored_size containers bundle)" 24 # the header of a compressed bundle
same "$(row .stored_size host hip.o)" $(($(bytes hip.o) - $(section hip.o .hip_fatbin | wc -c)))
same "$(row .stored_size fat.o all.a --by member)" "$(bytes fat.o)"
same "$(row .count other_files tree)" 3
same "$(row .size unselected fatbin --kind ptx)" "$(bytes 80.cubin 90.cubin)"
code_size() { llvm-readelf -sW 80.cubin | awk -v name="$1" '$4 == "FUNC" && $NF ~ name { sum += $3 } END { print sum }'; }
same "$(row .size saxpy 80.cubin --by kernel)" "$(code_size saxpy)"
same "$(row '.size, .count' 'math::scale<>' 80.cubin --by template)" "$(code_size scale) 2"
same "$(row .size debug 80.cubin --by kernel)" "$(size -A 80.cubin | awk '/^.debug/ { sum += $2 } END { print sum }')"
same "$(row .count tally fatbin --by template)" 6
same "$(row .count opaque rdc.o --by kernel) $(row .count 'math::scale<>' fatbin --by template --kernel saxpy)" '0 '
same "$(offkit size --json fatbin --by kernel --top 2 | jq '.stored_size == (.rows | map(.stored_size) | add)')" true

# By arch nothing is decompressed, so a damaged stream goes unnoticed.
cp fatbin damaged
poke damaged $(($(images .offset fatbin --index 0) + 10)) 8 -1
exits 0 offkit size damaged
refuses 'damaged: image 0' offkit size damaged --by kernel
