# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/diff.sh
. "$INPUTS/diff.sh"

need nvcc ptxas
helper='changed kernel caller, changed function helper(float)'

# nvcc is slow to start, so each variant is compiled once, and assembled for each GPU.
build() {
    ptx source.ptx 80 diff.cu "${@:2}"
    # shellcheck disable=SC2086
    if [ -n "$assemble" ]; then ptxas $assemble source.ptx -o "$1"; else mv source.ptx "$1"; fi
}

for assemble in '' '-arch sm_80' '-arch sm_120' '-arch sm_90 -c'; do
    # Without -c, the assembler gives each kernel its own copy of the functions that it calls.
    check_each_change "$([[ $assemble = *0 ]] && echo 'changed kernel caller' || echo "$helper")"
    build variant -DEXTRA
    same "$(parts 1 base variant)" 'added kernel extra, added variable spare'
    same "$(parts 1 variant base)" 'removed kernel extra, removed variable spare'
done

# Before sm_90, each relocatable kernel has a symbol `_param` for its parameters.
assemble='-arch sm_80 -c'
build base
build variant -DEXTRA
same "$(parts 1 base variant)" 'added kernel extra, added variable spare'

# Registers and stack are those that inspect gives.
ptxas -arch sm_80 source.ptx -o roomy
ptxas -arch sm_80 -O0 source.ptx -o plain
exits 1 offkit diff --json roomy plain --kernel last
figures() { images '.kernels[] | select(.name == "last") | .size, .registers' "$1" --kernels; }
same "$(jq -r '[.files[].images[].parts[] | select(.kind == "kernel") | .before, .after | .size, .registers] | join(" ")' out)" \
    "$(figures roomy) $(figures plain)"

# Comments, blanks and line ends in PTX are no code, but every directive is.
sed 's|$| // remark\r|' source.ptx >dos.ptx
metadata_only source.ptx dos.ptx build
sed 's/^.version .*/.version 7.0/' source.ptx >old.ptx
same "$(parts 1 source.ptx old.ptx)" 'changed other declarations'
sed 's/.param .u64 wide_param_0/&, .param .u32 unused/' source.ptx >longer.ptx
same "$(parts 1 source.ptx longer.ptx)" 'changed kernel wide'
