# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

# The runtime's loops run each iteration once, on the thread that its chunk falls to.
runtime=$BUILD/lib/link/cpu_runtime/$(uname -m).o
need clang "$LLVM_LIB/libomp.so" "$runtime"

clang -fopenmp "$INPUTS/cpu-runtime.c" "$runtime" "-Wl,-rpath,$LLVM_LIB" -o program
same "$(KMP_BLOCKTIME=0 timeout 60 ./program)" '0 faults'

# Nothing of it may leave an image, or clash with a program's own definitions.
same "$(llvm-readelf -sW "$runtime" | awk '$5 != "LOCAL" && $7 ~ /^[0-9]+$/ { print $5, $6 }' | sort -u)" 'WEAK HIDDEN'
