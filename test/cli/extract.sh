#!/usr/bin/env bash
# extract writes what the runtime would choose.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need nvcc
comgr_load
for sm in 80 86 90a 100f; do cubin "$sm.cubin" $sm; done
ptx 80.ptx 80
offkit pack --format fatbin --compress 80.ptx ./*.cubin -o nvidia
offkit pack 80.ptx ./*.cubin -o offload
for choice in sm_80:80.cubin 8.9:86.cubin SM90:90a.cubin sm_103:100f.cubin sm_120:80.ptx; do
    for file in nvidia offload; do
        offkit extract $file --gpu "${choice%:*}" -o - | cmp - "${choice#*:}"
    done
done
offkit extract nvidia --gpu sm_86 --kind ptx -o - | cmp - 80.ptx
exits 1 offkit extract nvidia --gpu sm_75 -o blob
has "$(cat err)" 'no image matches for sm_75'
[ ! -e blob ]
refuses "'turing'" offkit extract nvidia --gpu turing -o blob

hip_compile first.o kernels.hip --offload-arch=gfx90a:xnack{+,-} --offload-arch=gfx10-3-generic --offload-arch=gfx1031 --offload-compress
for choice in gfx90a:sramecc+:xnack-=gfx90a:xnack- GFX90A:xnack+=gfx90a:xnack+ gfx1030=gfx10-3-generic gfx1031=gfx1031; do
    offkit extract first.o --gpu "${choice%=*}" -o blob
    same "$(./comgr-load blob | sort | xargs)" \
        "_Z5tallyPi _Z5tallyPl _ZN4math5scaleIdEEvPT_ _ZN4math5scaleIfEEvPT_ amdgcn-amd-amdhsa--${choice#*=} saxpy"
done

# Two translation units.
printf '#include "%s"\nnamespace other { __global__ void lonely(int) {} }\n' "$INPUTS/hip.h" >second.hip
clang++ -x hip -nogpulib -nogpuinc -fPIC --offload-arch=gfx1031 -c second.hip -o second.o
cc -shared first.o second.o -o both.so
exits 2 offkit extract both.so --gpu gfx1031 -o unit
has "$(cat err)" '2 images qualify; choose one with --kernel or --index'
has "$(cat err)" '--index 4 +amdgpu gfx1031, 1 kernel: other::lonely\(int\)'
for kernel in other::lonely 'other::lonely(int)' '*lone*' _ZN5other6lonelyEi; do
    offkit extract both.so --gpu gfx1031 --kernel "$kernel" -o unit
    same "$(./comgr-load unit | tail -n 1)" _ZN5other6lonelyEi
done
mkdir all
offkit extract both.so --gpu gfx1031 -o all
same "$(cd all && echo *)" 'both.1.gfx1031.hsaco both.4.gfx1031.hsaco'

cached rdc.o nvcc -c -rdc=true -arch=sm_80 "$INPUTS/kernels.cu"
same "$(images .section rdc.o)" '__nv_relfatbin __nv_relfatbin'
refuses 'relocatable code is not loadable; link it first with `offkit link`' offkit extract rdc.o --gpu sm_80 -o blob2
