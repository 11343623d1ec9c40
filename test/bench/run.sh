#!/usr/bin/env bash
# Times offkit beside its peers and the physical floor, and prints one Markdown table.
# Each other script in this folder is a group of rows; name some to run only those.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh" ''
need hyperfine

RESULTS=$BUILD/bench.tsv
: >"$RESULTS"

# The median seconds of a command, which runs without a shell unless it has `&&`, `|` or `>`.
# Whatever it writes must be called `result*`; that is removed before each run.
seconds() {
    local shell=none runs=(--min-runs 5 --max-runs 40)
    [[ $1 != *[\&\|\>]* ]] || shell=bash
    [ -z "${SLOW:-}" ] || runs=(--runs 2)
    hyperfine --shell=$shell --style none --warmup 1 "${runs[@]}" --export-json times.json \
        ${ANY_STATUS:+--ignore-failure} \
        --prepare "bash -c 'rm -rf result*; ${PREPARE:-}'" "$1" >/dev/null 2>hyperfine.log ||
        fail "cannot time $1: $(cat hyperfine.log)"
    jq '.results[0].median' times.json
}

# row WORK COMMAND [PEER-NAME PEER-COMMAND [FLOOR-NAME FLOOR-COMMAND]]
# SLOW_PEER=1 takes fewer runs of the peer, ANY_STATUS=1 lets commands answer "no", and PREPARE is
# a command to run before each. A command may be a number of seconds, measured some other way.
row() {
    local times=() command peak=''
    sync
    for command in "$2" "${4:-}" "${6:-}"; do
        if [[ $command =~ ^[0-9.e-]*$ ]]; then
            times+=("$command")
        else
            times+=("$(SLOW=$([ "$command" != "${4:-}" ] || echo "${SLOW_PEER:-}") seconds "$command")")
        fi
    done
    if [[ $2 == offkit\ * ]]; then
        bash -c "rm -rf result*; ${PREPARE:-}"
        env time -o peak -f %M bash -c "exec $2" >/dev/null 2>&1 || true
        peak=$(tail -n 1 peak)
    fi
    rm -rf result*
    printf '%s\t' "$1" "${times[0]}" "${3:-}" "${times[1]}" "${5:-}" "${times[2]}" "$peak" |
        sed 's/\t$/\n/' | tee -a "$RESULTS" | print_rows
}

print_rows() {
    awk -F '\t' '
        function spell(s) {
            return s >= 1 ? sprintf("%.2f s", s) : sprintf(s >= 0.01 ? "%.0f ms" : s >= 0.001 ? "%.1f ms" : "%.3f ms", s * 1000)
        }
        { printf "| %s | %s | %s | %s | %s | %s | %s |\n", $1, spell($2),
              $3 ? $3 ": " spell($4) : "", $3 ? sprintf("%.1fx", $4 / $2) : "",
              $5 ? $5 ": " spell($6) : "", $5 ? sprintf("%.2fx", $2 / $6) : "",
              $7 ? sprintf("%.0f MiB", $7 / 1024) : "" }'
}

# api CALL FILE: the seconds of a library call.
cc_with_offkit -O2 "$ROOT/test/bench/api.c" -o api
api() {
    "$WORK/api" "$@"
}

echo '| Work | offkit | Peer | Speed-up | Floor | Over the floor | Peak RSS |'
echo '|---|--:|---|--:|---|--:|--:|'
for group in "$ROOT"/test/bench/*.sh; do
    name=$(basename "$group" .sh)
    if [ "$name" != run ] && [[ $# = 0 || " $* " == *" ${name#*-} "* ]]; then
        mkdir "$name"
        # shellcheck source=/dev/null
        (cd "$name" && . "$group")
        rm -rf "$name"
    fi
done
