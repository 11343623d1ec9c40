# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# One target's code from a fat archive, as a device archive or as one bitcode library.
need_module
need ld.lld llvm-nm
library "${FOR_CPU_AND_GPUS[@]}" -foffload-lto

refuses 'there is code for .*gfx90a.*; choose one with --target' offkit link --emit archive libparts.a -o none.a
offkit link --emit archive --target GFX90A libparts.a -o libdevice.a
same "$(ar t libdevice.a | xargs)" 'offset.o unused.o scale.o sum.o'
same "$(images '.kind + .arch' libdevice.a | xargs -n 1 | uniq)" bitcodegfx90a
has "$(llvm-nm --print-armap libdevice.a)" '^scale in scale.o'

offkit link --emit bitcode --target sm_80 libparts.a -o parts.bc
has "$(llvm-nm parts.bc)" 'T offset'
has "$(llvm-nm parts.bc)" 'U missing'

# GNU ld goes by the index alone.
library
offkit link --emit archive libparts.a -o libcpu.a
ld -shared -u scale libcpu.a -o scale.so
same "$(nm scale.so | grep -Eo ' [Tt] (scale|offset)$' | wc -l)" 2
refuses 'libparts.a\(offset.o\): is compiled already' offkit link --emit bitcode libparts.a -o none.bc

part main
offkit link main.o --device-library libcpu.a -o device.o
has "$(symbols_of device.o)" 'variable factor 4'
