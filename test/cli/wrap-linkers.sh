#!/usr/bin/env bash
# Each kernel is registered exactly once, however the wrapped object is linked.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang ld.gold ld.lld mold "$LLVM_LIB/libomptarget.so"
mock_runtime
gcc -shared -fPIC "$INPUTS/spy-openmp.c" -o spy.so
gcc "$INPUTS/reopen.c" -o reopen

# check NAME MODULES LAUNCHES COMMAND...
check() {
    local trace
    trace=$(LD_PRELOAD=$preload "${@:4}") || fail "$runtime, $1: status $?"
    count() { grep -Ec "$1" <<<"$trace" || true; }
    same "$runtime, $1: $(count ^RegisterFatBinary\\b) $(count "^RegisterFunction .* $kernel ") $(count ^Unregister) $(count ' ran$') $(count failed)" \
        "$runtime, $1: $2 $2 $2 $3 0"
}

matrix() {
    local flags=("-I$ROOT/include" -O1 "$INPUTS/lifetime.c" "${launch[@]}") linker
    offkit wrap "$image" -o a.o
    offkit wrap "$image" -o b.o
    gcc -fPIC -c "${flags[@]}" "-DKERNEL=a_$kernel" -o main.o
    gcc -fPIC -c "${flags[@]}" "-DKERNEL=b_$kernel" -DLIBRARY=second -o second.o
    gcc -fno-pic -c "${flags[@]}" "-DKERNEL=a_$kernel" -o fixed.o
    gcc -flto -c "${flags[@]}" "-DKERNEL=a_$kernel" -o gcc-lto.o
    clang -flto -fPIC -c "${flags[@]}" "-DKERNEL=a_$kernel" -o clang-lto.o
    rm -f libboth.a && ar rc libboth.a a.o b.o

    for linker in bfd gold lld mold; do
        link() { gcc "-B$LLVM_BIN" -fuse-ld=$linker -Wl,--fatal-warnings "$@" "${libraries[@]}"; }
        link -no-pie fixed.o a.o -o program
        check "$linker" 1 "$launches" ./program
        link -pie -Wl,--gc-sections main.o a.o second.o b.o -o program
        strip program
        check "$linker, two objects, PIE, gc, stripped" 2 $((launches + 1)) ./program
        link -no-pie -Wl,--gc-sections fixed.o libboth.a -o program
        check "$linker, archive" 1 "$launches" ./program
        gcc "-B$LLVM_BIN" -fuse-ld=$linker -r -nostdlib a.o b.o -o both.o
        link -Wl,--gc-sections main.o second.o both.o -o program
        check "$linker, ld -r" 2 $((launches + 1)) ./program
        if [ $linker = lld ]; then
            clang -fuse-ld=lld -flto -Wl,--gc-sections clang-lto.o a.o "${libraries[@]}" -o program
        else
            link -flto -Wl,--gc-sections gcc-lto.o a.o -o program
        fi
        check "$linker, LTO" 1 "$launches" ./program

        # The program has its own copy of a handle that a library defines.
        link -shared -Wl,--gc-sections a.o -o liba.so
        link -no-pie fixed.o "$PWD/liba.so" -o program
        check "$linker, shared library" 1 "$launches" ./program
        link -shared -Wl,--gc-sections second.o b.o -o libsecond.so
        local times=3
        [ $linker != bfd ] || times=100
        preload=${preload:+$preload:$LLVM_LIB/libomptarget.so} \
            check "$linker, dlclose" $times $times ./reopen ./libsecond.so $times
    done
    # The same when the runtime itself is unloaded with the library.
    same "$(./reopen ./libsecond.so 3 | grep -c ' ran$')" 3
}

runtime=openmp image=k.so kernel=count launches=6 preload=./spy.so launch=() libraries=("${OPENMP[@]}")
cpu_image k.so "$INPUTS/cpu-kernels.c"
matrix

kernel=saxpy launches=3 preload='' libraries=("${MOCK[@]}")
runtime=cuda image=k.cubin launch=(-DLAUNCH=cudaLaunchKernel)
cubin k.cubin 80
matrix
runtime=hip image=k.hsaco launch=(-DLAUNCH=hipLaunchKernel)
code_object k.hsaco gfx90a
matrix
