# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/check.sh
. "$INPUTS/check.sh"

# --gpu native, with stand-ins for the drivers, and the same through the API.
need "$CUDA_HOME/include/cuda.h" /usr/include/hsa/hsa.h
mkdir mock stub
gcc -shared -fPIC "-I$CUDA_HOME/include" "$INPUTS/check_driver.c" -o mock/libcuda.so.1
ln -s libcuda.so.1 mock/libhsa-runtime64.so.1
export LD_LIBRARY_PATH=$PWD/mock
cubin 80.cubin 80
ptx 80.ptx 80
sed -i 's/^\.version .*/.version 8.7/' 80.ptx
offkit pack --format fatbin 80.cubin 80.ptx -o k.fatbin

same "$(MOCK_SM='86 90 86' MOCK_CUDA=12080 answers 0 '[.gpu, .driver_cuda, .verdict]' k.fatbin --gpu Native)" \
    '["sm_86","12.8","native"] ["sm_90","12.8","jit"]'
has "$(MOCK_SM=90 MOCK_CUDA=12020 answers 1 .reason k.fatbin --gpu 90,native)" \
    '^the driver is too old: PTX 8.7 needs CUDA 12.8, and it supports 12.2'
same "$(MOCK_SM=80 MOCK_ISA='gfx90a:sramecc+:xnack- gfx1100' answers 1 .gpu k.fatbin --gpu native)" \
    'sm_80 gfx90a:sramecc+:xnack- gfx1100'
same "$(MOCK_ISA=gfx1100 answers 1 .gpu k.fatbin --gpu native)" gfx1100

refuses 'no GPU is found .*libcuda.so.1 reports none.*name one' offkit check --gpu native k.fatbin
MOCK_CUDA_ERROR=804 MOCK_ISA=gfx1100 refuses 'fails with error 804' offkit check --gpu native k.fatbin
ln -s "$CUDA_LIB/stubs/libcuda.so" stub/libcuda.so.1
LD_LIBRARY_PATH=$PWD/stub:$PWD/mock refuses "toolkit's stub" offkit check --gpu native k.fatbin
mkdir broken
echo text | tee broken/libcuda.so.1 >broken/libhsa-runtime64.so.1
LD_LIBRARY_PATH=$PWD/broken refuses 'libcuda.so.1: file too short; .*libhsa-runtime64.so.1: file too short' \
    offkit check --gpu native k.fatbin

cat >api.c <<'END'
#include <offkit/check.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    offkit_check_options options = {.size = sizeof options};
    offkit_file *file;
    offkit_report *report;
    offkit_error err;
    if (offkit_devices_find(&options.devices, &err) || offkit_open(argv[1], NULL, &file, &err) ||
        offkit_check(file, &options, &report, &err))
        return puts(err.message), 2;
    offkit_close(file);
    const offkit_answer *answer = &report->answers[0];
    printf("%s %s %s %s %u\n", report->path, answer->device.gpu.name,
           offkit_verdict_name(answer->verdict), answer->gaps[0].nearest, answer->needs_cuda);
    offkit_report_free(report);
    offkit_free(options.devices.items);
}
END
cc_with_offkit api.c -o api
same "$(MOCK_SM=90 MOCK_CUDA=12020 ./api k.fatbin)" 'k.fatbin sm_90 no sm_80 12080'
