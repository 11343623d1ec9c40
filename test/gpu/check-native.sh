# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# --gpu native against a real driver, and its answers against real launches.
need nvidia-smi nvcc
capabilities=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || skip 'there is no NVIDIA GPU'
export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=-1
sm=$(head -n 1 <<<"$capabilities" | tr -d .)
other=$((sm / 10 == 8 ? 90 : 80))

cat >main.cu <<'END'
__global__ void kernel() {}
int main()
{
    kernel<<<1, 1>>>();
    return cudaGetLastError() || cudaDeviceSynchronize();
}
END
nvcc main.cu -gencode "arch=compute_$sm,code=sm_$sm" -o native
nvcc main.cu -gencode "arch=compute_$other,code=sm_$other" -o foreign
nvcc main.cu -gencode arch=compute_75,code=compute_75 -o jit
nvcc main.cu -rdc=true -arch=sm_75 -o relinked

same "$(answers 0 '(.gpu, .driver_cuda)' native --gpu native)" \
    "sm_$sm $(nvidia-smi | sed -n 's/.*CUDA Version: \([0-9.]*\).*/\1/p')"
for program in native foreign jit relinked; do
    status=0
    ./$program || status=$?
    exits $status offkit check --gpu native $program
done
