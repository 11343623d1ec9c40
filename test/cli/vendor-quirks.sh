#!/usr/bin/env bash
# Cases that real libraries showed.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

# cuSPARSE keeps relocatable cubins among its data. Compressed or not, `extract` passes over them.
cubin linked.cubin 80
cubin relocatable.cubin 80 kernels.cu -rdc=true
for codec in none lz4 zstd; do
    offkit pack --format fatbin --compress=$codec relocatable.cubin -o first
    offkit pack --format fatbin --compress=$codec linked.cubin -o second
    cat first second >both
    offkit extract both --gpu sm_80 -o blob
    cmp blob linked.cubin
done

# rocRAND's code objects have undefined symbols that nothing refers to, and they load.
need "$SYSTEM_LIB/librocrand.so.1"
offkit extract "$SYSTEM_LIB/librocrand.so.1" --gpu gfx1030 -o rocrand.hsaco
has "$(llvm-nm --dynamic --undefined-only rocrand.hsaco)" vectors
offkit wrap rocrand.hsaco -o rocrand.o
same "$(images .arch rocrand.o)" gfx1030
