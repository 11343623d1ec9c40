# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# Will it run on this NVIDIA GPU: each verdict, its reason, and the driver.
cubin 80.cubin 80
cubin 90a.cubin 90a
cubin 100f.cubin 100f
ptx 80.ptx 80
sed -i 's/^\.version .*/.version 8.1/' 80.ptx

same "$(answers 1 .verdict 80.cubin --gpu 7.5,sm_80 --gpu 'SM86;8.7 sm 89,' --gpu sm_90,80)" 'no native native no native no'
reasons=$(answers 1 '"\(.gpu) \(.nearest) \(.reason)\n"' --gpu 75,87,100,120,gfx90a 80.cubin 90a.cubin 100f.cubin)
has "$reasons" 'sm_75 sm_80 sm_80 is newer than the GPU'
has "$reasons" 'sm_87 sm_80 sm_87 shares cubins with no other GPU'
has "$reasons" 'sm_100 sm_80 sm_80 cubins run only on sm_8x, and no PTX fits'
has "$reasons" 'sm_100 sm_90a sm_90a runs only on sm_90$'
has "$reasons" 'sm_120 sm_100f sm_100f runs only on the sm_10x family'
has "$reasons" 'gfx90a sm_80 the code is for NVIDIA GPUs'

offkit pack --format fatbin 80.cubin 90a.cubin 100f.cubin -o cubins.fatbin
same "$(answers 1 .nearest cubins.fatbin --gpu 75,87,110,103)" 'sm_80 sm_80 sm_100f null'

# PTX says its version in a fatbin's header, and in its own text elsewhere.
offkit pack --format fatbin 80.cubin 80.ptx -o both.fatbin
offkit pack 80.cubin 80.ptx -o both.bin
offkit pack --image=file=both.fatbin,triple=nvptx64-nvidia-cuda,arch=sm_80,kind=cuda -o nested.bin
for file in both.fatbin both.bin nested.bin; do
    same "$(answers 0 '[.verdict, .ptx_version, .needs_cuda, .needs_driver]' $file --gpu 86,90)" \
        '["native",null,null,null] ["jit","8.1","12.1",530]'
done
exits 0 offkit check --gpu 90 both.fatbin
same "$(cat out)" 'both.fatbin
  sm_90: jit: the driver compiles PTX 8.1; needs a driver for CUDA 12.1 (r530) or later'
same "$(answers 1 .verdict both.fatbin --gpu 90 --kind cubin)" no
same "$(answers 0 .verdict both.fatbin --gpu 80 --kind ptx)" jit
same "$(answers 1 .reason both.fatbin --gpu 80 --arch sm_75)" 'no image matches'

offkit pack --image=file=80.ptx,triple=nvptx64-nvidia-cuda,arch=sm_80,kind=openmp -o openmp.bin
echo '.section .llvm.offloading,"a"; .incbin "openmp.bin"' | gcc -shared -nostdlib -x assembler - -o openmp.so
has "$(answers 1 .reason openmp.so --gpu 90)" 'libomptarget does not load'

# The table of drivers agrees with the toolkit at hand.
ptx own.ptx 80
same "$(answers 0 .needs_cuda own.ptx --gpu 90)" "$(nvcc --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')"

for driver in 12.1 530.30.02 r535 13; do
    same "$(answers 0 .verdict both.fatbin --gpu 90 --driver $driver)" jit
done
for driver in 12.0 525.147.05; do
    same "$(answers 1 .reason both.fatbin --gpu 90 --driver $driver)" \
        'the driver is too old: PTX 8.1 needs CUDA 12.1, and it supports 12.0 (built for sm_80)'
done
offkit pack --format fatbin --compress=zstd 80.cubin -o zstd.fatbin
offkit pack --format fatbin --compress=lz4 80.cubin -o lz4.fatbin
same "$(answers 1 .verdict zstd.fatbin lz4.fatbin --gpu 80 --driver 12.3)" 'no native'
has "$(cat out)" 'zstd compression needs CUDA 12.4'
same "$(answers 0 .verdict zstd.fatbin --gpu 80 --driver 550)" native

# When nothing is missing nothing is decompressed, so a corrupt image goes unseen.
poke zstd.fatbin "$(images '.offset + 40' zstd.fatbin)" 8 -1
same "$(answers 0 .verdict zstd.fatbin --gpu 80)" native
has "$(findings 1 zstd.fatbin)" '^corrupt: image 0'

refuses "unknown GPU 'hopper'" offkit check --gpu 80,hopper 80.cubin
refuses 'names no GPU' offkit check --gpu ' ,' 80.cubin
refuses "unknown driver 'new'" offkit check --gpu 80 --driver new 80.cubin
refuses '--driver needs --gpu' offkit check --driver 550 80.cubin
refuses "unknown kind" offkit check --gpu 80 --kind exe 80.cubin 90a.cubin
refuses 'no file is given' offkit check --gpu 80
