# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# Will it run on this AMD GPU: settings, families, SPIR-V, and code that is elsewhere.
hip_compile lib.o kernels.hip --offload-arch=gfx90a:xnack+ --offload-arch=gfx10-3-generic --offload-compress
same "$(answers 1 .verdict lib.o --gpu gfx90a:xnack+,gfx90a:sramecc+:xnack-,gfx1036,gfx1010,90)" \
    'native no native no no'
same "$(answers 1 .nearest lib.o --gpu gfx90a:xnack-,gfx908,gfx1010)" 'gfx90a:xnack+ gfx90a:xnack+ gfx10-3-generic'
has "$(cat out)" 'has gfx90a:xnack\+, the GPU is xnack-'
has "$(cat out)" 'gfx90a code runs on no other processor'
has "$(cat out)" 'gfx10-3-generic does not cover gfx1010'
same "$(answers 0 .condition lib.o --gpu gfx90a,gfx90a:xnack+,gfx1030)" 'xnack+ null null'

hip_compile spirv.o kernels.hip -DNO_MANAGED --offload-arch=gfx1100 --offload-arch=amdgcnspirv -use-spirv-backend
same "$(answers 0 .reason spirv.o --gpu gfx1100,gfx942)" 'loads code for gfx1100 HIP compiles SPIR-V'

hip_compile old.o kernels.hip --offload-arch=gfx1100 -fgpu-rdc --no-offload-new-driver
hip_compile new.o kernels.hip --offload-arch=gfx1100 -fgpu-rdc --offload-new-driver
same "$(answers 1 .verdict old.o new.o --gpu gfx1100,gfx1030)" 'link no link no'
exits 0 offkit check lib.o spirv.o old.o new.o

gcc -shared lib.o -o lib.so
objcopy --only-keep-debug lib.so lib.debug
same "$(answers 2 .verdict lib.debug --gpu gfx90a)" unknown
has "$(cat err)" 'lib.debug: .*debug-only'
exits 2 offkit check lib.debug
has "$(cat out)" '^lib.debug: unknown'

cat >kpack.s <<'END'
.section .hip_fatbin, "a", @nobits
.zero 4096
.section .rocm_kpack_ref, "a"
.ascii "\x81\xabkernel_name\xa6lib.so"
END
clang -c kpack.s
same "$(answers 2 '[.verdict, .reason]' kpack.o --gpu gfx90a)" '["unknown","the device code is not in this file"]'
has "$(cat err)" 'kpack archives'

# Of the runtimes, only libomptarget compiles bitcode.
echo 'int f;  void g(void) {}' >f.c
clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -emit-llvm -c f.c
offkit pack --image=file=f.bc,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=openmp -o f.bin
echo '.section .llvm.offloading,"a"; .incbin "f.bin"' | gcc -shared -nostdlib -x assembler - -o jit.so
same "$(answers 1 .verdict f.bin jit.so --gpu gfx90a,gfx1030)" 'link no jit no'

# gfx1250-strict is a processor of its own, and the nearest to gfx1250.
code_object gfx1201.co gfx1201
code_object strict.co gfx1250
poke strict.co 48 1 $((0xeb))
offkit pack --format bundle gfx1201.co strict.co -o strict.bundle
same "$(answers 1 '(.verdict, .nearest)' strict.bundle --gpu gfx1250-strict,gfx1250)" 'native null no gfx1250-strict'

# A family's code has a version, in the top byte of e_flags.
code_object family.co gfx11-generic
same "$(answers 0 .verdict family.co --gpu gfx1100)" native
poke family.co 51 1 0
has "$(answers 1 .reason family.co --gpu gfx1100)" 'generic version 0'
has "$(findings 1 family.co)" '^corrupt: .*generic version 0'
refuses 'generic version 0' offkit wrap family.co -o family.o
