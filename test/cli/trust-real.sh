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
