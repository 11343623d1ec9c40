# Sourced by every test script. A test runs in an empty folder of its own, stops at the first
# command that fails, and exits with 77 to say that it was skipped.

set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=test/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

export INPUTS=$ROOT/test/inputs OMP_TARGET_OFFLOAD=mandatory LC_ALL=C
export OPENMP_TARGET
OPENMP_TARGET=$(uname -m)-unknown-linux-gnu
# For linking with libomptarget, and with the liboffkit under test.
export OPENMP=("-L$LLVM_LIB" "-Wl,-rpath,$LLVM_LIB" -lomptarget)
export LIBOFFKIT=("-I$ROOT/include" "-L$BUILD/lib" "-Wl,-rpath,$BUILD/lib" -loffkit)

WORK=$BUILD/test/work/$(basename "$0" .sh)${1:+-$1}
rm -rf "$WORK"
mkdir -p "$WORK"
cd "$WORK"
set -E
trap 'echo "FAILED: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
trap '[ $? != 0 ] || rm -rf "$WORK"' EXIT

fail() {
    echo "FAILED: ${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Each argument is a program, or a path that must exist.
need() {
    local thing
    for thing; do
        [[ $thing == /* && -e $thing ]] || have "$thing" || skip "$thing is missing"
    done
}

same() {
    [ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# has TEXT REGEX, and the reverse.
has() {
    grep -Eq -- "$2" <<<"$1" || fail "no line matches '$2' in: $1"
}

lacks() {
    ! grep -Eq -- "$2" <<<"$1" || fail "a line matches '$2' in: $1"
}

# exits STATUS COMMAND...: leaves what it printed in the files out and err.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [ "$status" = "$1" ] || fail "status $status, not $1, from ${*:2}: $(cat err)"
}

# refuses REGEX COMMAND...: status 2, one line that matches, and no file left behind.
refuses() {
    touch out err
    local before
    before=$(ls -A)
    exits 2 "${@:2}"
    has "$(cat err)" "^offkit: .*$1"
    same "$(wc -l <err)" 1
    same "$(ls -A)" "$before"
}

# images FILTER FILE [OPTION...]: a jq filter on each listed image, joined by blanks.
images() {
    offkit inspect --json "${@:2}" | jq -r "[.files[].images[] | $1 | tostring] | join(\" \")"
}

# poke FILE OFFSET WIDTH VALUE, and peek FILE OFFSET WIDTH: little-endian numbers.
poke() {
    local i bytes=''
    for ((i = 0; i < $3; i++)); do
        bytes+=$(printf '\\x%02x' $((($4 >> 8 * i) & 255)))
    done
    printf %b "$bytes" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

peek() {
    od -An --endian=little -j "$2" -N "$3" -t "u$3" "$1" | tr -d ' '
}

# section FILE NAME: the section's bytes, on standard output.
section() {
    llvm-objcopy --dump-section "$2=-" "$1" /dev/null
}

is_sanitized() {
    [ -n "${SANITIZE:-}" ]
}

# Runs a command with 256 MiB of private memory. A sanitizer needs far more for itself, so there
# the cap is on each allocation.
capped() {
    if is_sanitized; then
        ASAN_OPTIONS=max_allocation_size_mb=256 timeout 60 "$@"
    else
        (ulimit -d 262144 && timeout 60 "$@")
    fi
}

# Compiles a program that uses liboffkit, with the library's own compiler and sanitizers.
cc_with_offkit() {
    ${BUILD_CC:-cc} ${SANITIZE:+"-fsanitize=$SANITIZE"} "$@" "${LIBOFFKIT[@]}"
}

# cached OUT COMMAND...: runs `COMMAND -o OUT` once for all tests. Its inputs must be in $INPUTS.
cached() {
    local key
    key=$({ echo "$*" && cat "$INPUTS"/*; } | md5sum)
    local store=$ROOT/.cache/test/${key%% *}
    mkdir -p "$store"
    (
        flock 9
        [ -e "$store/result" ] || { "${@:2}" -o "$1" && cp "$1" "$store/new" && mv "$store/new" "$store/result"; }
    ) 9>"$store/lock"
    cp "$store/result" "$1"
}

# Device images, made from the sources in $INPUTS. More arguments go to the compiler.
cpu_image() { # OUT SOURCE
    gcc -shared -fPIC -O1 -Wl,-Bsymbolic "-I$ROOT/include" "$2" -o "$1" "${@:3}"
}

cubin() { # OUT SM [SOURCE]
    need nvcc
    cached "$1" nvcc -cubin "-arch=sm_$2" "$INPUTS/${3:-kernels.cu}" "${@:4}"
}

ptx() { # OUT SM [SOURCE]
    need nvcc
    cached "$1" nvcc -ptx "-arch=compute_$2" "$INPUTS/${3:-kernels.cu}" "${@:4}"
}

hip_compile() { # OUT SOURCE
    need clang++ ld.lld
    cached "$1" clang++ -x hip -nogpulib -nogpuinc -O2 -fPIC -cuid=test -c "$INPUTS/$2" "${@:3}"
}

code_object() { # OUT GPU [SOURCE]
    hip_compile "$1" "${3:-kernels.hip}" "--offload-arch=$2" --cuda-device-only \
        --no-gpu-bundle-output "${@:4}"
}

# Builds libmock.so, for linking with "${MOCK[@]}".
export MOCK=("-L$WORK" "-Wl,-rpath,$WORK" -lmock)
mock_runtime() {
    cached libmock.so gcc -shared -fPIC -O1 "$INPUTS/mock-runtime.c"
}

# Builds ./comgr-load, which reads AMD device code with the HIP runtime's own library.
comgr_load() {
    need "$HIP_6/lib/libamd_comgr.so"
    cached comgr-load cc "-I$HIP_6/include" "$INPUTS/comgr-load.c" "$HIP_6/lib/libamd_comgr.so" "-Wl,-rpath,$HIP_6/lib"
}

# For test/gpu: skips unless there is a GPU. Sets GPU, and the runtime's API prefix and LIBRARIES,
# and makes the images of kernels.cu or kernels.hip for it, in IMAGES.
use_gpu() {
    local capability
    if capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader -i 0 2>/dev/null); then
        export CUDA_DEVICE_ORDER=PCI_BUS_ID GPU=sm_${capability/./} API=cuda IMAGES=(k.cubin k.ptx)
        export LD_LIBRARY_PATH=$CUDA_LIB${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LIBRARIES=("-L$CUDA_LIB" -lcudart)
        cubin k.cubin "${GPU#sm_}"
        ptx k.ptx 75
    elif [ -e /dev/kfd ] && GPU=$(offload-arch | grep -m 1 ^gfx); then
        local lib=${ROCM_PATH:-/opt/rocm}/lib
        export GPU API=hip IMAGES=(k.hsaco)
        export LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LIBRARIES=("-L$lib" -lamdhip64)
        code_object k.hsaco "$GPU"
    else
        skip "there is no GPU"
    fi
}
