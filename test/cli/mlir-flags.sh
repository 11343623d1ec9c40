# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

# omp.flags reach the image and omp.requires the entry table, unless options say otherwise.
many_regions 1 1 | sed '1s/{/{omp.flags = #omp.flags<debug_kind = 3, assume_no_thread_state = true>, omp.requires = #omp<clause_requires unified_address|dynamic_allocators>, /' >a.mlir
flags() {
    offkit compile a.mlir -o a.o "$@"
    images '.runtime_flags | .debug_kind, .assume_no_thread_state, .assume_no_nested_parallelism' a.o --kernels
}
same "$(flags)" '3 1 0'
same "$(flags --rtl-flags debug_kind=0,assume_no_nested_parallelism)" '0 1 1'

required() {
    offkit compile a.mlir -o a.o "$@"
    offkit inspect --entries --json a.o | jq -r '[.files[].entries[] | select(.kind == "requires") | .data] | join(" ")'
}
same "$(required)" 20
same "$(required --requires unified_shared_memory)" 8
same "$(required --requires none)" ''
same "$(both_ways a.mlir)" 'status 0'

# With both oversubscriptions MLIR leaves the loop out of a kernel (mode 6), so an override must
# reach the translation too.
{
    echo 'module attributes {omp.flags = #omp.flags<assume_teams_oversubscription = true, assume_threads_oversubscription = true>} {'
    cat "$ROOT/docs/examples/mlir/saxpy.mlir"
    echo '}'
} >no-loop.mlir
mode() {
    offkit compile no-loop.mlir --offload-arch gfx90a --emit device-llvm -o - "$@" | sed -n 's/^@.*_exec_mode = .* i8 //p'
}
same "$(mode)" 6
same "$(mode --rtl-flags assume_teams_oversubscription=0)" 2
same "$(both_ways no-loop.mlir)" 'y[999] = 2997; status 0'
