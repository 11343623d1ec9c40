#!/usr/bin/env bash
# Wrapped and in-process kernels run, and each kind of variable can be read and written.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
use_gpu
cc_with_offkit "$ROOT/docs/examples/jit/jit.c" -o jit
codecs=(none zstd "$([ "$API" = cuda ] && echo lz4 || echo zlib)")
format=$([ "$API" = cuda ] && echo fatbin || echo bundle)
for image in "${IMAGES[@]}"; do
    for codec in "${codecs[@]}"; do
        offkit wrap "$image" "--compress=$codec" -o k.o --header k.h
        cc -I. "-DAPI=$API" "$INPUTS/gpu-wrapped.c" k.o "${LIBRARIES[@]}" -o program
        same "$image $codec: $(./program)" "$image $codec: 42 12 124 5"
        offkit pack --format "$format" "--compress=$codec" "$image" -o packed
        same "$(./jit packed)" 'y = 12 24 36 48'
    done
done
