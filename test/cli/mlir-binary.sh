# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir
need mlir-opt ptxas ld.lld

# MLIR's own serializers make the objects. It looks for its linker under ROCm's folder.
mkdir -p rocm/llvm
ln -s "$LLVM_BIN" rocm/llvm/bin
serialize() { # FORMAT TARGET DIALECT
    sed "s/\[#nvvm.*\]/[$2]/" "$INPUTS/mlir-launch.mlir" |
        ROCM_PATH=$PWD/rocm CUDA_ROOT=$CUDA_HOME mlir-opt --pass-pipeline="builtin.module(
            gpu.module(convert-gpu-to-$3,reconcile-unrealized-casts),gpu-module-to-binary{format=$1})"
}
object() {
    serialize "$@" | sed -n 's/^ *gpu.binary @kernels *\[\(.*\)\]$/\1/p'
}
{
    echo 'module attributes {gpu.container_module} {'
    echo "gpu.binary @kernels [$(object bin '#nvvm.target<chip = "sm_80">' nvvm),"
    echo "    $(object isa '#nvvm.target<chip = "sm_90">' nvvm),"
    echo "    $(object bin '#rocdl.target<chip = "gfx90a">, #rocdl.target<chip = "gfx1100">' rocdl)]"
    sed -n '/func.func @main/,$p' "$INPUTS/mlir-launch.mlir"
} >a.mlir
mlir-opt a.mlir --emit-bytecode -o a.mlirbc

listed='@kernels cuda cubin sm_80 @kernels cuda ptx sm_90 @kernels hip amdgpu gfx90a @kernels hip amdgpu gfx1100'
same "$(images '.section, .runtime, .kind, .arch' a.mlir)" "$listed"
same "$(images '.section, .runtime, .kind, .arch' a.mlirbc)" "$listed"
same "$(images '.kernels | length' a.mlir --kernels)" '2 2 2 2'

ASAN_OPTIONS=detect_leaks=1 offkit unpack a.mlir -o unpacked
offkit extract a.mlirbc --gpu gfx1100 -o one.hsaco
cmp one.hsaco unpacked/*gfx1100*
has "$(llvm-readelf -h one.hsaco)" 'Flags:.*gfx1100'
offkit extract a.mlir --gpu sm_100 -o one.ptx
ptxas -arch=sm_100 one.ptx -o /dev/null
offkit pack --manifest unpacked/manifest.json -o packed
same "$(images .arch packed)" 'sm_80 sm_90 gfx90a gfx1100'
exits 0 offkit check a.mlir --gpu sm_80
exits 1 offkit check a.mlir --gpu sm_75
refuses 'prune' offkit prune a.mlir --gpu sm_80 -o pruned

cc -c -fPIC "$INPUTS/mock-runtime.c" -o mock.o
offkit wrap a.mlir -o k.o
cc -x c - -x none k.o mock.o -o program <<<'int main(void) {}'
same "$(./program | grep -c '^RegisterFunction')" 4

# compile takes the objects of one runtime: by default that of the object that MLIR would select.
launches() {
    offkit compile "$@" -o program.o
    cc program.o mock.o -o program
    has "$(./program)" '^LaunchKernel 0 main_kernel grid=1,2,3 block=4,5,6 shared=128'
    images .arch program.o
}
same "$(launches a.mlir)" 'sm_80 sm_90'
same "$(launches a.mlirbc --offload-arch sm_86)" sm_80
sed 's/@kernels \[/@kernels <#gpu.select_object<2>> [/' a.mlir >third.mlir
has "$(launches third.mlir)" '^gfx[0-9a]* gfx[0-9a]*$'
refuses "a.mlir:2:1: 'kernels' has no object that runs on sm_75" offkit compile a.mlir --offload-arch sm_75 -o x.o
sed 's/::@main_kernel/::@other/' a.mlir >bad.mlir
refuses "lacks the kernel 'other', which is launched at bad.mlir:" offkit compile bad.mlir -o x.o

# A fatbin stands for its images, and bitcode is linked.
serialize fatbin '#nvvm.target<chip = "sm_80">' nvvm >fatbin.mlir
same "$(images .kind fatbin.mlir)" 'cubin ptx'
same "$(launches fatbin.mlir)" 'sm_80 sm_80'
serialize llvm '#rocdl.target<chip = "gfx90a">' rocdl >bitcode.mlir
same "$(images '.kind, .arch' bitcode.mlir)" 'bitcode gfx90a'
same "$(launches bitcode.mlir)" gfx90a

# A compressed fatbin's images come out larger than the file, whose size the rows still add up to.
offkit pack --format fatbin --compress one.ptx unpacked/*.cubin{,,,} -o small.fatbin
echo "gpu.binary @k [#gpu.object<#nvvm.target, \"$(od -An -v -tx1 small.fatbin | tr -d '\n' | tr ' ' '\134')\">]" |
    mlir-opt --emit-bytecode -o small.mlirbc
for file in a.mlir small.mlirbc; do
    same "$(offkit size --json --by arch,kernel $file | jq '.rows | map(.stored_size) | add')" "$(wc -c <$file)"
done

head -c 3000 a.mlir >cut.mlir
refuses 'cut.mlir:2:' offkit inspect cut.mlir
OFFKIT_MODULE_DIR=$PWD refuses 'libmlir-22-dev' offkit inspect a.mlir
# Other text that mentions the operation does not wake MLIR.
echo '#include <gpu.binary>' >other.c
OFFKIT_MODULE_DIR=$PWD refuses 'not a host file' offkit inspect other.c
