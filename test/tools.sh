# Finds the compilers, runtimes and vendor tools that ./dev, the tests and the benchmarks use.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
# Where ./dev puts what comes from conda-forge.
VENDOR=${OFFKIT_VENDOR:-${XDG_CACHE_HOME:-$HOME/.cache}/offkit}

have() {
    command -v "$1" >/dev/null
}

# The newest llvm-config on the path, unless LLVM_CONFIG names one.
find_llvm_config() {
    local version
    for version in {30..19}; do
        have "llvm-config-$version" && echo "llvm-config-$version" && return
    done
    echo llvm-config
}

# Sets LLVM_VERSION, LLVM_BIN and LLVM_LIB, and puts that release's tools first on the path.
use_llvm() {
    LLVM_CONFIG=${LLVM_CONFIG:-$(find_llvm_config)}
    LLVM_VERSION='' LLVM_BIN='' LLVM_LIB=''
    have "$LLVM_CONFIG" || return 0
    { read -r LLVM_VERSION && read -r LLVM_BIN && read -r LLVM_LIB; } \
        < <("$LLVM_CONFIG" --version --bindir --libdir)
    LLVM_VERSION=${LLVM_VERSION%%.*}
    PATH=$LLVM_BIN:$PATH
    export LLVM_CONFIG LLVM_VERSION LLVM_BIN LLVM_LIB
}

# The prefix of another LLVM release, which Debian installs beside the main one.
llvm_prefix() {
    echo "${LLVM_BIN%/*/bin}/llvm-$1"
}

use_llvm
PATH=$BUILD/tools/offkit:$PATH:$VENDOR/cuda-tools/bin
if [ -z "${CUDA_HOME:-}" ] && have nvcc; then
    CUDA_HOME=$(dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")")
fi
CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
export ROOT BUILD PATH CUDA_HOME
export CUDA_LIB=$CUDA_HOME/lib64 CUDA_12_LIB=$VENDOR/cuda-12/lib HIP_6=$VENDOR/hip-6 LLVM_23=$VENDOR/llvm-23
SYSTEM_LIB=/usr/lib/$(uname -m)-linux-gnu
export SYSTEM_LIB
