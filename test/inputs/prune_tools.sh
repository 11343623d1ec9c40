# shellcheck shell=bash
# What the tests of prune share.

# hip_unit OUT NUMBER GPU[,GPU...] and cuda_unit OUT NUMBER "SM...". More arguments go to the compiler.
hip_unit() {
    hip_compile "$1" prune_unit.cu "-DUNIT=$2" "-cuid=unit$2" "--offload-arch=$3" "${@:4}"
}

cuda_unit() {
    need nvcc
    local sm codes=()
    for sm in $3; do
        codes+=(-gencode "arch=compute_${sm#*_},code=$sm")
    done
    cached "$1" nvcc -c -Xcompiler -fPIC "-DUNIT=$2" "${codes[@]}" "$INPUTS/prune_unit.cu" "${@:4}"
}

# Builds the recording runtime, and ./load. Link with "${RECORDER[@]}".
export RECORDER=(-L. -lrecorder "-Wl,-rpath,$PWD" -lstdc++)
build_recorder() {
    gcc -shared -fPIC "$INPUTS/prune_runtime.c" -o librecorder.so
    gcc -c -fPIC "$INPUTS/prune_main.c" -o main.o
    gcc main.o -o load
}

# registered FILE: runs a program or loads a library, and leaves what it registered in ./registered.
registered() {
    rm -f registered
    if [[ $1 == *.so ]]; then
        same "$(REGISTERED=registered ./load "./$1")" 42
    else
        same "$(REGISTERED=registered "./$1")" 42
    fi
}

size_of() {
    stat -Lc %s "$1"
}

# The checksums of a file's images, sorted; selectors may follow.
checksums() {
    rm -rf unpacked
    offkit unpack "$@" -o unpacked >/dev/null
    rm unpacked/manifest.json
    md5sum unpacked/* | cut -d ' ' -f 1 | sort | xargs
}

# Every section but those of device code, and every symbol outside them, with its address.
host_addresses() {
    llvm-readelf --elf-output-style=JSON -S -s "$1" | jq -r '
        def is_hosts: test("fatbin|offloading$|^.offkit.(gap|phdrs)") | not;
        .[0] | (.Sections[].Section | select(.Name.Name | is_hosts) | "\(.Name.Name) \(.Address)"),
            (.Symbols[]?.Symbol | select(.Section.Name | is_hosts) | "\(.Name.Name) \(.Value)")'
}

# mold gives .bss the offset 0, of which eu-elflint complains in words that depend on sizes.
complaints() {
    { eu-elflint --gnu-ld "$1" || true; } |
        sed -E "s/\[ *[0-9]+\]|entry [0-9]+//g; s/('.bss').*/\1/" | sort -u
}

# is_sound OLD NEW GPU: what every pruned linked file owes to its original.
is_sound() {
    [ "$(size_of "$2")" -lt "$(size_of "$1")" ] || fail "$2 is no smaller than $1"
    same "$(host_addresses "$2")" "$(host_addresses "$1")"
    same "$(comm -13 <(complaints "$1") <(complaints "$2"))" ''
    offkit prune "$2" --gpu "$3" -o again >/dev/null
    cmp "$2" again
}

# left FILE OPTION...: prunes into ./pruned, and prints the kind and arch of what that holds.
left() {
    offkit prune "$@" -o pruned >/dev/null
    images '"\(.kind):\(.arch)"' pruned
}

fates() {
    offkit prune --dry-run --json "$@" | jq -r '[.files[].images[].fate] | join(" ")'
}

# described PROGRAM: the images that it gives libomptarget, which it leaves in row.0 and so on.
described() {
    rm -f row.*
    REGISTERED=row LD_PRELOAD=$PWD/librecorder.so "./$1" >/dev/null
    offkit inspect --json row.* | jq -r '[.files[].images[] | if .kind == "elf" then "cpu" else .arch end] | join(" ")'
}
