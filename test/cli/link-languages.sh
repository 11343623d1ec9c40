# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# C, C++ and Fortran programs use a multi-target static library through the drivers' -B.
need_module
need flang clang++
library "${FOR_CPU_AND_GPUS[@]}"
part main
drive main.o -L. -lparts -o program
same "$(./program)" 1035

# All the device code is in archives, which the stock wrapper turns into a crash.
gcc -DHOST_MAIN -c "$INPUTS/link.c" -o host.o
gcc -DRELAY -c "$INPUTS/link.c" -o relay.o
drive host.o relay.o libparts.a -o program 2>err || fail "$(cat err)"
same "$(./program)" 4006
has "$(cat err)" 'gfx90a is left out'

cached shapes.o clang++ -O1 "${FOR_CPU_AND_GPUS[@]}" -c "$INPUTS/link.cpp"
cached main.o clang++ -DMAIN "${FOR_CPU[@]}" -c "$INPUTS/link.cpp"
ar rc libshapes.a shapes.o
COMPILER=clang++ drive main.o libshapes.a -o program
same "$(./program)" '1 42 2.5'
refuses "undefined device symbols .*'shapes::area\(int\)', needed by main.o" offkit link main.o -o none.o

# Flang gives every target of one compile the same arch.
cached cpu.o flang -O1 -fPIC "${FOR_CPU[@]}" -c "$INPUTS/link.F90"
cached gpu.o flang -O1 -fPIC -fopenmp --offload-arch=gfx90a -nogpulib -c "$INPUTS/link.F90"
offkit embed cpu.o gpu.o -o parts.o
cached main.o flang -DMAIN -fPIC "${FOR_CPU[@]}" -c "$INPUTS/link.F90"
ar rc libfortran.a parts.o
has "$(images .arch libfortran.a)" gfx90a
COMPILER=flang drive main.o -L. -lfortran -o program
same "$(./program)" '1015 4006'
COMPILER=flang drive -flto -DMAIN "$INPUTS/link.F90" cpu.o -o program
same "$(./program)" '1015 4006'
