#!/usr/bin/env bash
# run.sh [SECONDS [FUZZER...]]: runs each fuzzer on seeds made from the test inputs. What a fuzzer
# learns is kept in the build folder for next time, and so is any input that breaks it.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh" ''
need clang

make_seeds() {
    cubin k.cubin 80
    cubin rdc.cubin 90 kernels.cu -rdc=true
    ptx k.ptx 80
    code_object k.hsaco gfx90a:xnack+
    cpu_image k.so "$INPUTS/cpu-kernels.c" -s -nostdlib -Wl,-z,noseparate-code
    hip_compile rdc.o kernels.hip --offload-arch=gfx90a -fgpu-rdc
    hip_compile k.spv kernels.hip --offload-arch=amdgcnspirv -use-spirv-backend --cuda-device-only \
        --no-gpu-bundle-output -DNO_MANAGED
    clang -fopenmp -fopenmp-version=51 "-fopenmp-targets=$OPENMP_TARGET" -O1 -c "$INPUTS/regions.c" -o fat.o
    clang -c -emit-llvm -O1 "$INPUTS/empty.c" -o empty.bc
    clang --target=x86_64-windows-msvc -c "$INPUTS/empty.c" -o coff.obj
    offkit pack k.ptx k.so -o v1
    offkit pack --llvm 23 k.ptx k.hsaco -o v2
    for codec in none zstd lz4; do
        offkit pack --format fatbin --compress=$codec k.cubin k.ptx -o $codec.fatbin
    done
    for codec in none zstd zlib; do
        offkit pack --format bundle --align 1 --compress=$codec k.hsaco k.spv -o $codec.bundle
    done
    offkit pack --format bundle --text '#' --image=file=k.ptx,kind=openmp -o text.bundle
    offkit wrap k.so k.cubin k.hsaco --compress -o wrapped.o
    cc -shared -Wl,-z,noseparate-code wrapped.o -o wrapped.so
    ar rc gnu.a wrapped.o zstd.fatbin
    llvm-ar rc --format=bsd bsd.a fat.o
    for file in v2 wrapped.o rdc.o text.bundle; do
        offkit unpack $file -o .
        mv manifest.json "$file.json"
    done
    echo '{"version": 1, "entries": [{"name": "saxpy", "symbol": "f"}, {"name": "counter", "kind": "constant", "size": 4}]}' >entries.json
    cp "$INPUTS"/*.mlir . 2>/dev/null || true
}

fuzz() { # SECONDS NAME
    local corpus=$BUILD/fuzz-corpus/$2 seeds=.
    [ "$2" != json ] || seeds=../json-seeds
    mkdir -p "$corpus"
    if "$BUILD/test/fuzz/$2" "$corpus" $seeds -seed=1 "-max_total_time=$1" -max_len=65536 -timeout=20 \
        -malloc_limit_mb=256 "-artifact_prefix=$BUILD/$2-" >"../$2.log" 2>&1; then
        echo "fuzz $2: $(tail -n 1 "../$2.log")"
    else
        tail -n 40 "../$2.log"
        return 1
    fi
}

mkdir seeds json-seeds
cd seeds
make_seeds
mv ./*.json ../json-seeds
names=("${@:2}")
[ $# -gt 1 ] || mapfile -t names < <(basename -s .c "$ROOT"/test/fuzz/*.c)
export -f fuzz
printf '%s\n' "${names[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0" "$1"' "${1:-10}"
