# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# What `offkit wrap` writes is whole, alone and linked with other wrapped objects.
cubin 80.cubin 80
cubin 90.cubin 90
cubin large.cubin 80 kernels.cu -DTABLE_SIZE=8
ptx 80.ptx 80
code_object amd.co gfx1030
echo 'int total[2]; void first(void) {}' >first.c
echo 'int total[3]; void second(void) {}' >second.c
cpu_image first.so first.c
cpu_image second.so second.c

offkit wrap 80.cubin 90.cubin 80.ptx -o cuda.o
offkit wrap large.cubin --compress -o large.o
offkit wrap amd.co --compress -o hip.o
offkit wrap first.so -o first.o
offkit wrap second.so --llvm 19 -o second.o
offkit wrap second.so --compress -o packed.o
offkit wrap 90.cubin --runtime openmp --kernel saxpy -o device.o
objects=(cuda.o large.o hip.o first.o device.o second.o packed.o)
gcc -shared "${objects[@]}" -o all.so
ld -r "${objects[@]}" -o all.o
exits 0 offkit check --json "${objects[@]}" all.so all.o
same "$(jq '[.files[].entries] | all(. > 0) and .[-1] == .[-2] and .[-1] == (.[:-2] | add)' out)" true
same "$(answers 1 .verdict cuda.o large.o hip.o --gpu 100,gfx1030)" 'jit no no no no native'

# An entry is sound with any one object's `total`, but 4 bytes is the size of none.
at=$(section_offset first.o .offkit.entries)
[ "$(peek first.o $((at + 32)) 8)" = 8 ] || at=$((at + 56))
poke first.o $((at + 32)) 8 4
gcc -shared "${objects[@]}" -o all.so
same "$(findings 1 all.so)" \
    "size: the variable entry 'total' has 4 bytes, but 8 in image $(images .index all.so --kernel first) ($OPENMP_TARGET)"
