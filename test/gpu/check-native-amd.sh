# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

# --gpu native names the AMD GPUs as rocminfo does, with their settings.
need rocminfo /dev/kfd
expected=$(rocminfo | grep -o 'amdhsa--gfx[^ ]*' | grep -v generic | sed 's/.*--//' | sort -u) ||
    skip 'there is no AMD GPU'
exits 1 env CUDA_VISIBLE_DEVICES=-1 offkit check --json --gpu native "$(type -P true)"
same "$(jq -r '.files[].gpus[].gpu' out | sort)" "$expected"
