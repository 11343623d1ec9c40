#!/bin/sh
# embed.sh OUT.c NAME FILE [NAME FILE]...: defines `const span NAME`, the bytes of FILE.
set -eu
out=$1
shift
{
    echo '#include "base/span.h"'
    while [ $# != 0 ]; do
        echo "static const _Alignas(8) uint8_t $1_bytes[] = {"
        od -An -v -tu1 "$2" | sed 's/[0-9][0-9]*/&,/g'
        echo '0};'
        echo "extern const span $1;"
        echo "const span $1 = {$1_bytes, sizeof $1_bytes - 1};"
        shift 2
    done
} >"$out"
