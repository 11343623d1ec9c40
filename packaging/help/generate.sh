#!/bin/sh
# generate.sh OFFKIT FOLDER: writes man pages and completions there, from what OFFKIT's --help says.
set -eu
export LC_ALL=C HERE="${0%/*}" OUT="$2"
offkit=$1

help=$(
    "$offkit" --version
    "$offkit" --help
    for command in $("$offkit" --help | awk '/^Example/ { exit } /^  [a-z]/ { print $1 }'); do
        "$offkit" "$command" --help
    done
)

render() {
    printf '%s\n' "$help" | awk -f "$HERE/parse.awk" -f "$HERE/$1.awk"
}

rm -rf "$OUT/man1"
mkdir "$OUT/man1"
render man
render bash >"$OUT/offkit"
render zsh >"$OUT/_offkit"
render fish >"$OUT/offkit.fish"
