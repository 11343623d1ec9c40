#!/usr/bin/env bash
# run.sh [--record | GROUP...]: times offkit beside its peers and the physical floor, and prints a
# Markdown table. --record runs every group, and puts the table and its chart into the manual.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh" ''
need hyperfine

BENCH=$ROOT/test/bench RESULTS=$BUILD/bench.tsv

# sample RUNS COMMAND [OPTION...]: the seconds of each run.
# It has a shell only if it has `&&`, `|` or `>`. Whatever it writes must be called `result*`; that
# is removed before each run.
sample() {
    local shell=none
    [[ $2 != *[\&\|\>]* ]] || shell=bash
    hyperfine --shell=$shell --style none --runs "$1" --export-json times.json ${ANY_STATUS:+--ignore-failure} \
        --prepare "bash -c 'rm -rf result*'" "${@:3}" "$2" >/dev/null 2>hyperfine.log ||
        fail "cannot time $2: $(cat hyperfine.log)"
    jq '.results[0].times[]' times.json
}

# medians COMMAND...: they take turns, so that a machine's slow spells fall on all of them alike.
# A turn lasts about half a second, after an untimed run, so that no command pays for what the one
# before it left. A command may be empty, or seconds measured some other way.
medians() {
    local commands=("$@") runs=() round i
    rm -f samples.*
    for round in {0..5}; do
        for i in "${!commands[@]}"; do
            if [[ ${commands[i]} =~ ^[0-9.]*$ ]]; then
                echo "${commands[i]}" >"samples.$i"
            elif [ "$round" = 0 ]; then
                runs[i]=$(sample 1 "${commands[i]}" | jq 'if . > 2 then 0 else [0.5 / . | ceil, 20] | min end')
            elif ((runs[i] || round % 2)); then
                sample $((runs[i] ? runs[i] : 1)) "${commands[i]}" --warmup 1 >>"samples.$i"
            fi
        done
    done
    for i in "${!commands[@]}"; do
        jq -sr 'sort | .[length / 2 | floor] // ""' "samples.$i"
    done
}

# row WORK COMMAND [PEER-NAME PEER-COMMAND [FLOOR-NAME FLOOR-COMMAND]]
# ANY_STATUS=1 lets the commands answer "no".
row() {
    local times peak=''
    sync
    medians "$2" "${4:-}" "${6:-}" >middles
    mapfile -t times <middles
    if [[ $2 == offkit\ * ]]; then
        rm -rf result*
        env time -o peak -f %M bash -c "exec $2" >/dev/null 2>&1 || true
        peak=$(tail -n 1 peak)
    fi
    rm -rf result*
    printf '%s\t' "$1" "${times[0]}" "${3:-}" "${times[1]}" "${5:-}" "${times[2]}" "$peak" |
        sed 's/\t$/\n/' | tee -a "$RESULTS" | awk -f "$BENCH/table.awk"
}

# api CALL FILE: the seconds of a library call.
api() {
    "$WORK/api" "$@"
}

record() {
    local page=$ROOT/docs/performance.md
    awk -f "$BENCH/chart.awk" "$RESULTS" >"$ROOT/docs/performance.svg"
    { sed '/^|--/q' "$page" && awk -f "$BENCH/table.awk" "$RESULTS"; } >new.md
    cp new.md "$page"
}

groups=("$@")
[[ $# != 0 && $1 != --record ]] || groups=(wrap libraries check size diff prune link mlir scale)
cc_with_offkit -O2 "$BENCH/api.c" -o api
: >"$RESULTS"
echo '| Work | offkit | Peer | Speed-up | Floor | Over the floor | Peak RSS |'
echo '|---|--:|---|--:|---|--:|--:|'
for group in "${groups[@]}"; do
    [ -e "$BENCH/$group.sh" ] || fail "test/bench has no group '$group'"
    mkdir "$group"
    # shellcheck source=/dev/null
    (cd "$group" && . "$BENCH/$group.sh")
    rm -rf "$group"
done
[ "${1:-}" != --record ] || record
