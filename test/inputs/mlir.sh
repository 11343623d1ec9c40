# shellcheck shell=bash
# What the MLIR tests and benchmarks share.

need_mlir() {
    need "$BUILD/lib/mlir/offkit-mlir.so" "$LLVM_LIB/libomptarget.so"
    # A program that has been run stays loaded, and so does the JIT that holds it.
    export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
}

# both_ways FILE [ARGUMENT...]: what the program prints and its status, which must be the same
# whether it is compiled and linked or run by the JIT. Further options for offkit are in OPTIONS.
both_ways() {
    local linked jitted
    # shellcheck disable=SC2086
    offkit compile "$1" ${OPTIONS:-} -o program.o
    ${LINKER:-cc} program.o "${OPENMP[@]}" -lomp -o program
    linked=$(timeout 60 ./program "${@:2}" && echo "status 0" || echo "status $?")
    # shellcheck disable=SC2086
    jitted=$(timeout 60 offkit run "$1" ${OPTIONS:-} -- "${@:2}" && echo "status 0" || echo "status $?")
    same "$jitted" "$linked"
    echo "${linked//$'\n'/; }"
}

# many_regions COUNT PER_FUNCTION: a module whose regions add 1, 2, 3... to a variable.
many_regions() {
    awk -v count="$1" -v each="$2" 'BEGIN {
        print "module attributes {llvm.target_triple = \"" ENVIRON["OPENMP_TARGET"] "\", omp.is_target_device = false, omp.target_triples = [\"" ENVIRON["OPENMP_TARGET"] "\"]} {"
        print "llvm.func @main() -> i32 attributes {omp.declare_target = #omp.declaretarget<device_type = (host), capture_clause = (to)>} {"
        print "  %zero = llvm.mlir.constant(0 : i32) : i32\n  %one = llvm.mlir.constant(1 : i32) : i32"
        print "  %x = llvm.alloca %one x i32 : (i32) -> !llvm.ptr\n  llvm.store %zero, %x : i32, !llvm.ptr"
        for (i = 0; i * each < count; i++)
            printf "  llvm.call @f%d(%%x) : (!llvm.ptr) -> ()\n", i
        printf "  %%sum = llvm.load %%x : !llvm.ptr -> i32\n  %%right = llvm.mlir.constant(%d : i32) : i32\n", count * (count + 1) / 2
        print "  %is_wrong = llvm.icmp \"ne\" %sum, %right : i32\n  %status = llvm.zext %is_wrong : i1 to i32\n  llvm.return %status : i32\n}"
        for (i = 0; i < count; i++) {
            if (i % each == 0)
                printf "llvm.func @f%d(%%x: !llvm.ptr) attributes {omp.declare_target = #omp.declaretarget<device_type = (host), capture_clause = (to)>} {\n", i / each
            printf "  %%map%d = omp.map.info var_ptr(%%x : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr\n", i
            printf "  omp.target map_entries(%%map%d -> %%p : !llvm.ptr) {\n", i
            printf "    %%old = llvm.load %%p : !llvm.ptr -> i32\n    %%more = llvm.mlir.constant(%d : i32) : i32\n", i + 1
            print "    %new = llvm.add %old, %more : i32\n    llvm.store %new, %p : i32, !llvm.ptr\n    omp.terminator\n  }"
            if ((i + 1) % each == 0 || i + 1 == count)
                print "  llvm.return\n}"
        }
        print "}"
    }'
}
