# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# The stand-in for clang-linker-wrapper makes all that the drivers ask for.
need_module
library
part main
gcc -fPIC -DHOST_MAIN -c "$INPUTS/link.c" -o host.o
gcc -fPIC -DRELAY -c "$INPUTS/link.c" -o relay.o

for linker in bfd gold lld mold; do
    drive "-fuse-ld=$linker" -Wl,--gc-sections main.o libparts.a -o program
    same "$(./program)" 1035
done

# The linker finds a script in a library folder.
mkdir scripts
echo 'INPUT(main.o libparts.a) SECTIONS { .extra : { *(.extra) } } INSERT AFTER .data' >scripts/inputs.ld
drive -Lscripts -Wl,-T,inputs.ld -o program
same "$(./program)" 1035

# A shared library carries its own images.
drive -shared relay.o libparts.a -o librelay.so
drive host.o ./librelay.so -o program
same "$(./program)" 4006
exits 1 offkit inspect program

# So does the result of -r, which any linker then takes, and no wrapper links again.
drive -r relay.o libparts.a -o whole.o
same "$(images .section whole.o)" .llvm.offloading.relocatable
gcc host.o whole.o "${OPENMP[@]}" -lomp -fuse-ld=lld "-B$LLVM_BIN" -Wl,--gc-sections -o program
same "$(./program)" 4006
cached shapes.o clang++ "${FOR_CPU[@]}" -c "$INPUTS/link.cpp"
cached cxx.o clang++ -DMAIN "${FOR_CPU[@]}" -c "$INPUTS/link.cpp"
clang++ "${FOR_CPU[@]}" -fuse-ld=lld whole.o cxx.o shapes.o "${OPENMP[@]}" -o program
same "$(./program)" '1 42 2.5'

# Response files, with more words than one argument list should have.
cp libparts.a 'lib "odd".a'
{ echo "main.o 'lib \"odd\".a'" && seq -f '-L/no/such/folder/%050g' 2500; } >words
clang "${FOR_CPU[@]}" -fuse-ld=lld -Wl,@words -Wl,-rpath,"$LLVM_LIB" "$OURS" -o program
same "$(./program)" 1035

# Options for the device's link arrive, and what cannot be honoured is refused.
drive main.o libparts.a -Xoffload-linker -Map=device.map -Wl,--rtl-flags=debug_kind=1 -o program
has "$(cat device.map)" main.o
has "$(offkit inspect --kernels program)" 'debug_kind=1'
exits 2 drive main.o libparts.a -ftime-report -o none
has "$(cat err)" 'cannot honour -ftime-report'
exits 2 drive main.o libparts.a -Xoffload-linker --no-such-flag -o none
has "$(cat err)" '/ld.* --no-such-flag .*-o '
has "$(cat err)" '^offkit: .*ld.* failed: .*no-such-flag'
[ ! -e none ]

# Sanitized device code uses the program's copy of the runtime.
OUT=checked.o part main -fsanitize=address
drive -fsanitize=address checked.o libparts.a -o program
same "$(ASAN_OPTIONS=detect_leaks=0 ./program)" 1035

# Link-time optimisation of both sides, whole and thin.
library -flto -foffload-lto
part main -flto=thin -foffload-lto=thin
drive -O2 -flto -foffload-lto -Rpass=inline main.o libparts.a -o program 2>err || fail "$(cat err)"
same "$(./program)" 1035
has "$(cat err)" "'scale' inlined into '__omp_offloading"
