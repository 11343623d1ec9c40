# The example of docs/api.md, and the one for Python's ctypes.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need python3
sed -n '/^```c$/,/^```$/{/^```/!p}' "$ROOT/docs/api.md" >example.c
cc_with_offkit -std=c11 -Wall -Wextra -Werror example.c -o example
cpu_image saxpy.so "$ROOT/docs/examples/openmp/saxpy.c"
offkit pack saxpy.so -o saxpy.bin
same "$(./example saxpy.bin k.o)" "elf $OPENMP_TARGET, $(stat -c %s saxpy.so) bytes"
offkit wrap saxpy.bin --prefix k_ -o expected.o
cmp k.o expected.o
exits 1 ./example missing.bin none.o
has "$(cat err)" missing.bin

run_python=(env "LD_LIBRARY_PATH=$BUILD/lib" PYTHONDONTWRITEBYTECODE=1 "PYTHONPATH=$ROOT/docs/examples/python")
if is_sanitized; then
    run_python+=(ASAN_OPTIONS=detect_leaks=0 "LD_PRELOAD=$($BUILD_CC "-print-file-name=libclang_rt.asan-$(uname -m).so")")
fi
run_python+=("$(python3 -c 'import sys; print(sys.executable)')")
exits 0 "${run_python[@]}" -m fatbin
has "$(cat out)" '^packed [0-9]{4} bytes of PTX into a fatbin of [0-9]{3}$'
has "$(cat out)" '^sm_90 loads the same PTX$'
exits 1 "${run_python[@]}" -m fatbin sm_75
has "$(cat err)" '^fatbin.py: .*sm_75'

# Its structures mean what the command's options do.
printf '.version 7.0\n.target sm_80\n.address_size 64\n.entry k()\n{\nret;\n}\n' >k.ptx
"${run_python[@]}" -c 'import fatbin, sys; sys.stdout.buffer.write(fatbin.pack(sys.stdin.buffer.read()))' <k.ptx >k.fatbin
offkit pack --format fatbin --compress - -o - <k.ptx | cmp - k.fatbin
