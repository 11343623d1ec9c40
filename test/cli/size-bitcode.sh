#!/usr/bin/env bash
# The containers of host bitcode are counted once.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
hip_compile host.bc kernels.hip --offload-arch=gfx90a -flto
ar rcS both.a host.bc "$INPUTS/empty.c"
for file in host.bc both.a; do
    exits 0 offkit size --json $file
    same "$(jq .stored_size out)" "$(stat -c %s $file)"
    same "$(jq '.rows[0].stored_size' out)" "$(images .stored_size $file)"
done
