# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# The module is loaded only when needed, is found wherever offkit is installed, and is not missed
# by what does not need it.
need_module
part main
OUT=lto.o part main -flto -foffload-lto
library -foffload-lto

loads_llvm() { LD_DEBUG=files "$@" 2>&1 | grep -c 'calling init: .*libLLVM' || true; }
same "$(loads_llvm offkit inspect --kernels main.o)" 0
same "$(loads_llvm offkit link --emit archive libparts.a -o libdevice.a)" 0
same "$(loads_llvm offkit inspect lto.o)" 1

mkdir empty
export OFFKIT_MODULE_DIR=$PWD/empty
refuses 'lto.o: host bitcode: .*offkit-llvm.so.*llvm-N-dev' offkit unpack lto.o -o none
refuses 'offkit-llvm.so.*llvm-N-dev' offkit link main.o libparts.a -o none.o
has "$(offkit inspect --kernels scale.o)" 'llvm-N-dev'
unset OFFKIT_MODULE_DIR

# An installation that has been moved.
need meson
meson install -C "$BUILD" --no-rebuild --quiet --destdir "$PWD/moved"
installed=$(find "$PWD/moved" -path "*/bin/offkit")
has "$(LD_DEBUG=files "$installed" inspect lto.o 2>&1)" "calling init: $PWD/moved/.*offkit-llvm.so"
has "$("$installed" --print-wrapper-dir)" "^$PWD/moved/"
OURS=-B$("$installed" --print-wrapper-dir) drive main.o libparts.a -o program
same "$(./program)" 1035

# The oldest LLVM that the module supports.
headers=$VENDOR/llvm-19-dev/usr/include
need "$headers" "$CLANG_19" "$DEVICE_RTL" "$SYSTEM_LIB/libLLVM.so.19.1"
gcc -shared -fPIC -Wall -Werror -D_GNU_SOURCE "-DOFFKIT_VERSION=\"$(offkit --version | cut -d ' ' -f 2)\"" \
    "-I$ROOT"/{.,lib,include} "-I$headers"/llvm{,-c}-19 "$ROOT"/lib/llvm/*.c "$ROOT"/support/{buffer,text}.c \
    "$ROOT"/lib/{base/{arena,error,map},module/budget}.c "$SYSTEM_LIB/libLLVM.so.19.1" -o empty/offkit-llvm.so
export OFFKIT_MODULE_DIR=$PWD/empty COMPILER=$CLANG_19
gpus=(-fopenmp '--offload-arch=gfx90a,sm_80' -foffload-lto -nogpulib -nogpuinc -Wno-unknown-cuda-version)
library "${gpus[@]}"
part main "${gpus[@]}"
offkit link main.o libparts.a "-L$DEVICE_RTL" -o device.o
same "$(symbols_of device.o | grep -c ' kernel .*_main_')" 2

# With the same LLVM, the machine code is that of the stock wrapper.
need "$(llvm_prefix 19)/bin/ld.lld"
link=("$CLANG_19" -O2 --offload-link -fuse-ld=lld main.o sum.o scale.o offset.o
    "$DEVICE_RTL/libomptarget.devicertl.a" "-Wl,--unresolved-symbols=ignore-all")
"${link[@]}" -o stock
"${link[@]}" "$OURS" -o ours
offkit diff stock ours
