# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# Host bitcode and Windows files are searched, and bitcode images list their symbols.
need_module
need lld-link
part main -flto -foffload-lto
same "$(images '.kind + " " + .section' main.o)" 'bitcode .llvm.offloading'
has "$(symbols_of main.o)" 'kernel __omp_offloading_.*_main_l'
has "$(offkit inspect --entries main.o)" 'openmp +kernel .* main'

hip_compile lto.o kernels.hip --offload-arch=gfx90a,gfx1100 -flto
hip_compile plain.o kernels.hip --offload-arch=gfx90a,gfx1100
same "$(images .arch lto.o)" 'gfx1100 gfx90a'
offkit diff plain.o lto.o
has "$(offkit check --gpu gfx90a lto.o)" native
same "$(offkit size --json lto.o | jq -c '[.device.stored_size, (.rows | map(.stored_size) | add)]')" \
    "[$(($(images .stored_size plain.o | tr ' ' +))),$(wc -c <lto.o)]"

# Bitcode that has no data layout has no symbol table either, and a mere string is no section.
cubin k.cubin 80
offkit pack --format fatbin k.cubin -o k.fatbin
llvm-offload-wrapper --kind=cuda "--triple=$OPENMP_TARGET" k.fatbin -o wrapper.bc
llvm-dis wrapper.bc -o - | sed '/^target datalayout/d' | llvm-as -o bare.bc
same "$(images '.arch + .section' bare.bc)" sm_80.nv_fatbin
echo 'int x __asm__("not.nv_fatbin");' | clang -xc -c -emit-llvm - -o mention.bc
same "$(images .kind mention.bc)" bitcode

# Without the module, a folder's host bitcode is not passed over as if it were for another system.
mkdir old new
cp lto.o old && cp main.o new/lto.o
OFFKIT_MODULE_DIR=$PWD exits 2 offkit check --gpu gfx90a old
OFFKIT_MODULE_DIR=$PWD exits 2 offkit size old
OFFKIT_MODULE_DIR=$PWD refuses 'lto.o: host bitcode: this needs the module' offkit diff old new

for language in cuda hip; do
    rdc rdc.o $language main --offload-new-driver -foffload-lto
    same "$(images '.kernels[].demangled' rdc.o --kernels)" 'apply void fill<int>(int*)'
    same "$(images '.variables[] | select(.name == "table") | .space, .size' rdc.o --kernels)" 'constant 16'
done

need clang++
clang++ --target=x86_64-pc-windows-msvc -x hip -nogpulib -nogpuinc -O2 --offload-arch=gfx90a \
    -c "$INPUTS/kernels.hip" -o windows.obj
lld-link /dll /noentry /force:unresolved /opt:noref windows.obj /out:windows.dll 2>/dev/null
same "$(images '.arch + .section' windows.obj windows.dll)" 'gfx90a.hip_fatbin gfx90a.hip_fat'
offkit diff windows.obj windows.dll
head -c 2000 windows.dll >cut.dll
refuses 'cut.dll: truncated: section' offkit unpack cut.dll -o none
