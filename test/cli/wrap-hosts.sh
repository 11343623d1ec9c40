#!/usr/bin/env bash
# Objects for other hosts link and run there, and --emit=c serves the rest.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang ld.lld qemu-aarch64 qemu-ppc64le qemu-riscv64 qemu-i386 qemu-s390x \
    /usr/{aarch64,powerpc64le,riscv64,i686,s390x}-linux-gnu/lib/crt1.o
cubin k.cubin 80
cubin region.cubin 90
code_object k.hsaco gfx90a
cat >main.c <<'END'
#include "k.h"
int main(void) { return !k_shared_total; }
END
images=(k.cubin k.hsaco '--image=file=region.cubin,kind=openmp')

# run TRIPLE EMULATOR OUTPUT [OPTION...]
run() {
    offkit wrap "${images[@]}" --header k.h -o "${@:3}"
    cached runtimes.o clang "--target=$1" -fPIC -O1 -c "$INPUTS/mock-runtime.c"
    cached spy.o clang "--target=$1" -fPIC -DALONE -c "$INPUTS/spy-openmp.c"
    clang "--target=$1" -fuse-ld=lld -Wl,--fatal-warnings,--gc-sections -I. main.c "$3" runtimes.o spy.o -o program
    "$2" -L "/usr/$1" ./program
}

mock_runtime
gcc -shared -fPIC -DALONE "$INPUTS/spy-openmp.c" -o spy.so
offkit wrap "${images[@]}" --header k.h -o k.o
cc -I. main.c k.o "$PWD/spy.so" "${MOCK[@]}" -o program
./program >expected
same "$(grep -c RegisterFunction expected)" 15

diff expected <(run aarch64-linux-gnu qemu-aarch64 k.o --host aarch64-linux-gnu)
diff expected <(run powerpc64le-linux-gnu qemu-ppc64le k.o --host ppc64le-unknown-linux-gnu)
diff expected <(run riscv64-linux-gnu qemu-riscv64 k.o --host riscv64)
same "$(offkit inspect --entries --json program | jq '.files[0].entries | length')" 24

# A 32-bit host, and a big-endian one, on which the mock reads two numbers the other way round.
diff expected <(run i686-linux-gnu qemu-i386 k.c --emit=c)
same "$(offkit inspect --entries --json program | jq -r '.files[0].entries[-1] | "\(.symbol) \(.size)"')" \
    "$(offkit inspect --entries --json k.o | jq -r '.files[0].entries[-1] | "\(.symbol) \(.size)"')"
numbers='s/(container|value)=[^ ]*//'
diff <(sed -E "$numbers" expected) <(run s390x-linux-gnu qemu-s390x k.c --emit=c | sed -E "$numbers")
same "$(images .arch program)" "$(images .arch k.o)"
