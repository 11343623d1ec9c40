# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

code_object before gfx90a diff.cu
code_object after gfx90a diff.cu -DWIDE=1.23456788
cc_with_offkit "$INPUTS/size-api.c" -o program
same "$(./program before after)" "amdgpu $(cat before after | wc -c) wide <!DOCTYPE html>"
