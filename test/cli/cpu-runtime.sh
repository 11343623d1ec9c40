# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

# Flang's code for a CPU device links and runs once the runtime joins the stock device link.
runtime=$BUILD/lib/link/cpu_runtime/$(uname -m).o
need flang clang-linker-wrapper ld.lld "$runtime"

cached program.o flang -fopenmp "-fopenmp-targets=$OPENMP_TARGET" -fPIC -c "$INPUTS/cpu-runtime.f90"
link=(flang -fopenmp "-fopenmp-targets=$OPENMP_TARGET" -fuse-ld=lld program.o "${OPENMP[@]}" -o program)

exits 1 "${link[@]}"
has "$(cat err)" 'undefined.*__kmpc_target_init'

"${link[@]}" -Xoffload-linker "$runtime"
for threads in 1 2 7; do
    same "$(OMP_NUM_THREADS=$threads timeout 60 ./program)" right
done
