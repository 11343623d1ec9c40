# shellcheck shell=bash
# What the tests of `offkit check` share.

# part OUT N NVCC-OPTION...: an object from check_parts.cu.
part() {
    need nvcc
    cached "$1" nvcc -c -Xcompiler -fPIC "-DPART=$2" "$INPUTS/check_parts.cu" "${@:3}"
}

# answers STATUS FILTER ARGUMENT...: a jq filter on each file's answer for each GPU.
answers() {
    exits "$1" offkit check --json "${@:3}"
    jq -r "[.files[].gpus[] | $2 | tostring] | join(\" \")" out
}

# findings STATUS ARGUMENT...: each finding as "kind: message".
findings() {
    exits "$1" offkit check --json "${@:2}"
    jq -r '.files[].findings[] | "\(.kind): \(.message)"' out
}

# section_offset FILE NAME
section_offset() {
    llvm-readobj --elf-output-style=JSON -S "$1" |
        jq --arg name "$2" '.[0].Sections[].Section | select(.Name.Name == $name).Offset'
}
