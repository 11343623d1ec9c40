#!/usr/bin/env bash
# The driver loads and runs what extract writes.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
cc -Wall -Werror "$INPUTS/gpu-module.c" -o gpu-module
use_gpu
vendor=$([ "$API" = cuda ] && echo nvidia || echo amd)
for image in "${IMAGES[@]}"; do
    offkit wrap "$image" --compress -o k.o
    offkit extract k.o --gpu "$GPU" --kernel saxpy -o blob
    same "$(./gpu-module "$vendor" blob)" 'y = 12 24 36 48'
done
