# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/mlir.sh
. "$INPUTS/mlir.sh"
need_mlir

regions() { # FILTER OPTION...
    offkit compile --list-regions --json "${@:2}" | jq -r "[.regions[] | $1 | tostring] | join(\" \")"
}
entries() {
    offkit inspect --entries --json "$1" | jq -r '[.files[].entries[].name] | sort | join(" ")'
}
kernels() {
    images '.kernels[].name' "$1" --kernels | xargs -n 1 | sort | xargs
}

many_regions 2 2 >a.mlir
same "$(regions '.parent, .line, .location' a.mlir)" 'f0 16 a.mlir:16:3 f0 24 a.mlir:24:3'
ASAN_OPTIONS=detect_leaks=1 offkit compile a.mlir -o a.o
same "$(entries a.o)" "$(regions .name a.mlir)"
same "$(kernels a.o)" "$(regions .name a.mlir)"

# The same bytes from another inode, name, line ending, and number of threads.
mkdir elsewhere
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' a.mlir; } >elsewhere/b.mlir
(cd elsewhere && offkit compile -j1 - -o ../b.o <b.mlir)
cmp a.o b.o
mlir-opt a.mlir --emit-bytecode -o a.mlirbc
offkit compile a.mlirbc -o b.o
cmp a.o b.o

# Two modules whose regions have the same parents and lines go into one program.
sed 's/@main/@first/; s/llvm.func @f0/llvm.func internal @f0/' a.mlir >first.mlir
sed 's/@first/@second/; s/(2 : i32)/(9 : i32)/; s/(3 : i32)/(10 : i32)/' first.mlir >second.mlir
offkit compile first.mlir -o first.o
offkit compile second.mlir -o second.o
echo 'int first(void), second(void); int main(void) { return first() + second(); }' >main.c
cc main.c first.o second.o "${OPENMP[@]}" -lomp -fuse-ld=lld "-B$LLVM_BIN" -Wl,--gc-sections -o two
./two

# They also go beside clang's regions, through LLVM's own linker wrapper.
need clang clang-linker-wrapper
cat >mixed.c <<'END'
int first(void);
int main(void)
{
    int wrong = 1;
#pragma omp target map(from : wrong)
    wrong = 0;
    return wrong + first();
}
END
clang -fopenmp "-fopenmp-targets=$OPENMP_TARGET" -fuse-ld=lld mixed.c first.o "${OPENMP[@]}" -o mixed
exits 0 ./mixed
same "$(cat err)" ''

# Set in the module and on the command line, which wins.
sed '0,/^  }$/s//  } {offkit.entry = {parent = "my.name", line = 7, file_id = 0xabc}}/' a.mlir >set.mlir
export OPTIONS='--entry device_id=1 --entry 1:file_id=0xabc,parent=my_name,line=7'
names='__omp_offloading_1_abc_my_name_l7 __omp_offloading_1_abc_my_name_l7_1'
same "$(both_ways set.mlir)" 'status 0'
same "$(entries program.o)" "$names"
same "$(kernels program.o)" "$names"

refuses 'there is no region 2' offkit compile a.mlir --entry 2:line=1 -o x.o
refuses '32-bit' offkit compile a.mlir --entry line=4294967296 -o x.o
sed 's/line = 7/lime = 7/' set.mlir >bad.mlir
refuses "bad.mlir:16:3: bad 'lime'" offkit compile bad.mlir -o x.o
