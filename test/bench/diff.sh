# shellcheck shell=bash
library=$CUDA_LIB/libcusparse.so
[ -e "$library" ] || return 0
cp "$library" copy.so
row 'diff, two copies of libcusparse' "offkit diff $library copy.so" '' '' cmp "cmp $library copy.so"
# A byte of the ELF header's padding, so that every image has to be paired.
poke copy.so 15 1 1
row 'diff, the same with other host bytes' "offkit diff $library copy.so"
cubin a.cubin 80
cubin b.cubin 80 kernels.cu -G
ANY_STATUS=1 row 'diff, two builds of one cubin' 'offkit diff a.cubin b.cubin' '' '' cmp 'cmp a.cubin b.cubin'
