#!/usr/bin/env bash
# inspect --entries decodes every layout, in objects, PIEs and fixed executables.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need clang ld.lld "$(llvm_prefix 16)/bin/clang" "$(llvm_prefix 19)/bin/clang"
cat >source.cpp <<'END'
int level = 1;
#pragma omp declare target(level)
namespace ns {
void run_l2(int x)
{
    _Pragma("omp target") x++; _Pragma("omp target") x--;
}
}
END
read -r device inode < <(stat -c '%d %i' source.cpp)
list() {
    offkit inspect --entries --json "$1" | jq -r '.files[0].entries | map(
        if .region then [.layout, .kind, .region[]] else [.layout, .kind, .name, .size, .symbol] end | join(":")) | sort | join(" ")'
}
expected() {
    echo "$1:kernel:$device:$inode:_ZN2ns6run_l2Ei:6:0 $1:kernel:$device:$inode:_ZN2ns6run_l2Ei:6:1 $1:variable:level:4:level"
}

for release in 16 19 "$LLVM_VERSION"; do
    for target in x86_64 i686 powerpc64; do
        "$(llvm_prefix "$release")/bin/clang" --target=$target-linux-gnu -fopenmp -fopenmp-targets=$target-linux-gnu \
            --offload-host-only -fPIC -c source.cpp -o host.o
        want=$(expected $((release >= 20)))
        same "$release $target $(list host.o)" "$release $target $want"
        for options in -shared '-pie --pack-dyn-relocs=relr' -no-pie; do
            # shellcheck disable=SC2086
            ld.lld $options -e 0 --unresolved-symbols=ignore-all host.o -o linked
            same "$release $target $options $(list linked)" "$release $target $options $want"
        done
    done
done

table=$(offkit inspect --entries linked)
has "$table" "kernel .* $(printf '%x:%x' "$device" "$inode") +6  ns::run_l2\(int\) #1$"

# An entry that is cut short is damage.
head -c 40 /dev/zero >short
llvm-objcopy --add-section llvm_offload_entries=short "$(gcc -print-file-name=crt1.o)" damaged.o
exits 2 offkit inspect --entries damaged.o
has "$(cat err)" 'damaged.o: section llvm_offload_entries: entry at offset [0-9]+: truncated'
