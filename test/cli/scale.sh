#!/usr/bin/env bash
# At ten times the usual size, every command gives the right answer in bounded memory.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need python3
code_object a.hsaco gfx90a
python3 "$INPUTS/extreme.py" many-fatbins many-members {ptx,cubin,amdgpu}-kernels sparse large-bundle tiny-streams

# roomy COMMAND...: like `capped`, with 512 MiB, for what holds a plan or two files in memory.
roomy() {
    if is_sanitized; then capped "$@"; else (ulimit -d 524288 && timeout 60 "$@"); fi
}
# lines REGEX COMMAND...: how many lines of its output match.
lines() {
    capped offkit "${@:2}" | grep -Ec "$1"
}

same "$(lines ' k[0-9]+\b' inspect --kernels many-fatbins)" 100000
exits 0 capped offkit check many-fatbins
exits 1 capped offkit check many-fatbins --gpu sm_75
same "$(capped offkit size --json many-fatbins | jq -c '[.rows[].count][:2]')" '[50000,50000]'
capped offkit extract many-fatbins --gpu sm_86 --kernel k49999 -o last
has "$(cat last)" 'entry k49999'
capped offkit prune many-fatbins --gpu sm_80 -o pruned >/dev/null
same "$(lines ' sm_80 ' inspect pruned) $(lines ' sm_' inspect pruned)" '50000 50000'
capped offkit pack many-fatbins -o offload
exits 0 roomy offkit diff many-fatbins offload
same "$(lines ' sm_80 ' inspect tiny-streams)" 50000

same "$(lines ' m[0-9]+\.o' inspect many-members)" 20000
capped offkit unpack many-members --arch sm_90 -o parts
capped offkit pack --manifest parts/manifest.json -o rebuilt
capped offkit wrap rebuilt -o wrapped.o
same "$(nm wrapped.o | grep -c ' wrapped_k[0-9]*$')" 10000
capped offkit prune many-members --gpu sm_80 -o pruned >/dev/null
same "$(lines ' m[0-9]+\.o' inspect pruned)" 10000

for file in {ptx,cubin,amdgpu}-kernels; do
    same "$(lines '"name": "k[0-9]+"' inspect --json --kernels "$file")" 100000
    exits 0 capped offkit check "$file"
done
roomy offkit wrap cubin-kernels -o wrapped.o
same "$(nm -p wrapped.o | grep -c ' wrapped_k[0-9]*$')" 100000

same "$(capped offkit inspect --json sparse | jq -c '[.files[0].images[].size > 4294967296]')" '[true,false,false]'
same "$(capped offkit size --json sparse | jq .stored_size)" "$(stat -c %s sparse)"
capped offkit extract sparse --gpu sm_80 --kind ptx -o last
has "$(cat last)" 'target sm_80'

same "$(lines ' zstd' inspect large-bundle)" 41
capped offkit extract large-bundle --gpu gfx90a -o last
cmp last a.hsaco
