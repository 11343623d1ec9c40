# shellcheck shell=bash
# Sourced by the tests of `offkit diff`.

# parts STATUS BEFORE AFTER [OPTION...]: "CHANGE KIND NAME" of each part that differs, joined by
# commas. An OpenMP region goes by the name of its function.
parts() {
    exits "$1" offkit diff --json "${@:2}"
    jq -r '[.files[].images[].parts[] | "\(.change) \(.kind) \(.demangled // .name)"] | join(", ")' out |
        sed -E 's/__omp_offloading_[0-9a-f]+_[0-9a-f]+_([a-z]+)_l[0-9]+/\1/g'
}

# metadata_only BEFORE AFTER WORDS
metadata_only() {
    exits 0 offkit diff --json "$1" "$2"
    same "$(jq -r '.change + ": " + (.files[0].metadata | join(" "))' out)" "metadata: $3"
    exits 1 offkit diff --strict "$1" "$2"
}

# Each change in diff.h, made by `build OUT FLAG...`, names what it touches and nothing else.
# The argument is what is said of a change in the device function.
check_each_change() {
    build base
    local flag expected
    while read -r flag expected; do
        build variant "-D$flag"
        same "$flag: $(parts 1 base variant)" "$flag: $expected"
    done <<END
IN_CODE=4.25f changed kernel first
ROUNDS=9 changed kernel first
WIDE=1.23456788 changed kernel wide
IN_TABLE=6 changed kernel lookup
LONG_TABLE changed kernel lookup
IN_HELPER=8.5f $1
INITIAL=4 changed variable counter
END
}
