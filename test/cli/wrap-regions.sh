#!/usr/bin/env bash
# Programs that clang compiled run on the device when offkit does the wrapping.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang ld.gold ld.lld mold "$(llvm_prefix 19)/bin/clang"

# compile CLANG NAME SOURCE [OPTION...]: gives NAME.o for the host and NAME.so for the device.
compile() {
    "$1" -fopenmp -fopenmp-version=51 "-fopenmp-targets=$OPENMP_TARGET" -fPIC -O1 \
        -idirafter "$(clang -print-resource-dir)/include" -c "${@:3}" -o "$2.o"
    offkit unpack "$2.o" -o "$2-device"
    cc -shared -Wl,-Bsymbolic "$2-device"/*.elf -o "$2.so"
}

compile clang new "$INPUTS/regions.c"
offkit wrap new.so -o wrapped.o
for linker in bfd gold lld mold; do
    for options in -pie '-no-pie -Wl,--gc-sections' '-pie -Wl,--gc-sections'; do
        # shellcheck disable=SC2086
        clang -fuse-ld=$linker $options new.o wrapped.o "${OPENMP[@]}" -lomp -o program
        same "$linker $options: $(./program)" "$linker $options: 410 0"
    done
done
clang -fopenmp -fopenmp-version=51 "-fopenmp-targets=$OPENMP_TARGET" --offload-host-only -flto -O2 \
    -c "$INPUTS/regions.c" -o lto.o
offkit wrap new.so --emit=c -o wrapped.c
for wrapped in wrapped.o wrapped.c; do
    clang -flto -fuse-ld=lld -Wl,--gc-sections lto.o $wrapped "${OPENMP[@]}" -lomp -o program
    same "$(./program)" '410 0'
done

# The entries reach the runtime with their flags, each once, though two objects share one table.
cat >other.c <<'END'
#pragma omp requires unified_shared_memory
int other(void)
{
    int x;
#pragma omp target map(from : x)
    x = 7;
    return x;
}
END
compile clang other other.c
offkit wrap other.so -o other-wrapped.o
gcc -shared -fPIC -DALONE "$INPUTS/spy-openmp.c" -o spy.so
clang -fuse-ld=lld -Wl,--gc-sections -Dmain=unused new.o other.o wrapped.o other-wrapped.o "${OPENMP[@]}" -lomp -o two
trace=$(OMP_TARGET_OFFLOAD=disabled LD_PRELOAD=./spy.so ./two 2>&1 || true)
same "$(grep -c 'RegisterFunction.*_main_l' <<<"$trace") $(grep -c 'RegisterFunction.*_other_l' <<<"$trace")" '2 1'
same "$(grep -c 'linked_decl_tgt_ref_ptr size=8 flags=1 ' <<<"$trace")" 1
same "$(grep -c '_add_base_l[0-9]* size=8 flags=8 ' <<<"$trace")" 1
same "$(grep -c 'flags=16 data=8' <<<"$trace")" 2

# Either compiler's entries serve either runtime.
old=$(llvm_prefix 19)
compile "$old/bin/clang" old "$INPUTS/regions.c"
offkit wrap old.so --llvm 19 -o wrapped.o
cc old.o wrapped.o "$old/lib/libomptarget.so.19.1" "$old/lib/libomp.so.5" "-Wl,-rpath,$old/lib" -o program
same "$(./program)" '410 0'
offkit wrap old.so -o wrapped.o
clang -fuse-ld=lld -Wl,--gc-sections old.o wrapped.o "${OPENMP[@]}" -lomp -o program
same "$(./program)" '410 0'

# A wrapped object shares a program with regions that a linker wrapper links.
cpu_image k.so "$INPUTS/cpu-kernels.c"
offkit wrap k.so -o near.o
offkit wrap k.so --far -o far.o
link=(clang -fuse-ld=lld -fopenmp "-fopenmp-targets=$OPENMP_TARGET" new.o "${OPENMP[@]}" -o program)
"${link[@]}" near.o "-B$(offkit --print-wrapper-dir)"
same "$(./program)" '410 0'
"${link[@]}" far.o
same "$(./program)" '410 0'
