# What offkit wraps is pruned like the output of any compiler, before linking or after.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/prune_tools.sh
. "$INPUTS/prune_tools.sh"
need eu-elflint

build_recorder
example=$ROOT/docs/examples/openmp
cpu_image cpu.so "$example/saxpy.c" "-DOFFKIT_LLVM=$LLVM_VERSION"
for sm in 80 90; do
    cubin "$sm.cubin" "$sm"
done
code_object gfx90a.hsaco gfx90a
# The GPUs' saxpy is not one that libomptarget could launch, and a header with it would say so.
offkit wrap cpu.so --llvm "$LLVM_VERSION" -o k.o --header k.h

# The CPU image comes last, so its row and its unpacked size must move up.
for options in '' --compress; do
    offkit wrap --runtime openmp 80.cubin gfx90a.hsaco 90.cubin cpu.so --kernel saxpy --llvm "$LLVM_VERSION" \
        $options -o k.o
    same "$(fates k.o --gpu sm_90)" 'dropped dropped loaded not-chosen'
    offkit prune k.o --gpu sm_90 -o small.o >/dev/null
    for object in k small; do
        gcc -I. "-I$ROOT/include" "$example/main.c" $object.o "${OPENMP[@]}" -lzstd -o "$object"
    done
    offkit prune k --gpu sm_90 -o linked >/dev/null
    for program in small linked; do
        has "$(./$program 2>log)" '^y = 12 24 36 48 after 1 launch'
        same "$(checksums $program)" "$(md5sum 90.cubin cpu.so | cut -d ' ' -f 1 | sort | xargs)"
    done
done

# Under unified memory a device variable is overwritten with its shadow, whose first value is read
# from an image: one that moves up, or another in place of one that is dropped.
cat >counted.c <<'END'
#include <offkit/launch.h>
int counter = 3;
OFFKIT_KERNEL(saxpy, (int *, result)) { *result = counter; }
END
cat >count.c <<'END'
#include "k.h"
#include <offkit/launch.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    int result = *(const int *)k_counter;
    if (argc > 1)
        offkit_launch(k_saxpy, 1, 1, OFFKIT_OUT(&result, sizeof result));
    printf("%d\n", result);
}
END
cpu_image counted.so counted.c "-DOFFKIT_LLVM=$LLVM_VERSION"
offkit wrap counted.so --llvm "$LLVM_VERSION" -o k.o --header k.h
gcc -I. "-I$ROOT/include" -c count.c
for options in '' --compress '--emit=c'; do
    for last in counted.so ''; do
        offkit wrap --runtime openmp 80.cubin gfx90a.hsaco 90.cubin $last --kernel saxpy \
            --llvm "$LLVM_VERSION" --requires unified_shared_memory $options -o k.o
        [[ $options != *=c ]] || { mv k.o k.c && gcc -O2 -fPIC -c k.c; }
        offkit prune k.o --gpu sm_90,gfx90a -o small.o >/dev/null
        for object in k small; do
            gcc count.o $object.o "${OPENMP[@]}" -lzstd -o "$object"
        done
        offkit prune small --gpu sm_90 -o twice >/dev/null
        offkit prune k --gpu gfx90a -o linked >/dev/null
        for program in k small twice linked; do
            same "$(./$program ${last:+launch} 2>log)" 3
        done
    done
done

# Version 2 holds all images in one container, in which they move.
offkit wrap --runtime openmp 80.cubin gfx90a.hsaco 90.cubin --kernel saxpy --llvm 23 -o k.o
gcc main.o k.o "${RECORDER[@]}" -o app
offkit prune app --gpu sm_90,gfx90a -o small >/dev/null
same "$(described small)" 'gfx90a sm_90'
cmp row.1 90.cubin

code_object gfx1030.hsaco gfx1030
offkit wrap {80,90}.cubin {gfx90a,gfx1030}.hsaco --kernel saxpy -o k.o
gcc -shared k.o "${RECORDER[@]}" -o both.so
offkit prune both.so --gpu sm_90,gfx1030 -o small.so >/dev/null
registered small.so
same "$(images .arch registered | xargs -n 1 | sort | xargs)" 'gfx1030 sm_90'
