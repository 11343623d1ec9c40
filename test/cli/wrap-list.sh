#!/usr/bin/env bash
# An entry list binds the program's own symbols, and --requires reaches the runtime.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need "$LLVM_LIB/libomptarget.so"
cat >image.c <<'END'
#include <offkit/launch.h>
int total = 5, *far_decl_tgt_ref_ptr;
static int twice(int x) { return 2 * x; }
int (*twice_pointer)(int) = twice;
OFFKIT_KERNEL(add, (int, x)) { total += x; }
END
cat >main.c <<'END'
#include "k.h"
#include <offkit/launch.h>
#include <stdio.h>
char my_add;
int my_total = 1000, *my_far;
int my_twice(int x) { return x; }
int main(void)
{
    int x = 3, result = 0;
    offkit_launch(&my_add, 1, 1, OFFKIT_VALUE(x));
    offkit_copy_from(&result, &my_total, sizeof result);
    printf("total %d\n", result);
}
END
cat >list.json <<'END'
{"version": 1, "entries": [
  {"name": "add", "symbol": "my_add"},
  {"name": "total", "symbol": "my_total", "kind": "variable", "size": 4},
  {"name": "far", "symbol": "my_far", "kind": "link"},
  {"name": "twice_pointer", "symbol": "my_twice", "kind": "indirect"}
]}
END
cpu_image k.so image.c
gcc -shared -fPIC "$INPUTS/spy-openmp.c" -o spy.so
run() {
    offkit wrap k.so --header k.h "$@"
    cc -I. "-I$ROOT/include" main.c "${!#}" "${OPENMP[@]}" -o program
    LD_PRELOAD=./spy.so ./program | grep -v '^Image' | cut -d@ -f2 | tr '\n' '|'
}
entries='RegisterFatBinary| add size=0 flags=0 data=0| total size=4 flags=0 data=0|'
entries+=' far_decl_tgt_ref_ptr size=8 flags=1 data=0| twice_pointer size=8 flags=8 data=0|'
same "$(run --entries list.json -o k.o)" "${entries}total 8|UnregisterFatBinary|"
same "$(run --entries list.json --emit=c -o k.c)" "${entries}total 8|UnregisterFatBinary|"

# As Windows saves it.
{ printf '\xef\xbb\xbf' && sed 's/$/\r/; s/"link"/"Link"/' list.json; } >windows.json
offkit wrap k.so --entries windows.json --prefix k_ -o windows.o
cmp k.o windows.o

# With unified shared memory the host's value replaces the device's.
same "$(run --entries list.json --requires unified_shared_memory -o k.o)" \
    "$entries  size=0 flags=16 data=8|total 1003|UnregisterFatBinary|"

refuses_list() {
    echo "$2" >bad.json
    refuses "bad.json: .*$1" offkit wrap k.so --entries bad.json -o bad.o
}
refuses_list "no image defines it" '[{"name": "sub"}]'
refuses_list "has 4 bytes in the images, not 8" '[{"name": "total", "size": 8}]'
refuses_list "cannot be registered as a variable" '[{"name": "add", "kind": "variable"}]'
refuses_list "cannot be registered as a texture" '[{"name": "total", "kind": "texture", "dimensions": 2}]'
refuses_list 'unknown key "sybmol"' '[{"name": "add", "sybmol": "x"}]'
refuses_list "bound twice" '[{"name": "add", "symbol": "x"}, {"name": "total", "symbol": "x"}]'
refuses_list "not a symbol's name" '[{"name": "add", "symbol": "x\"); evil(\""}]'
refuses_list "line 2: invalid JSON" $'[\n{"name" "add"}]'
refuses_list "no entries" '[]'

# Another object's clause makes libomptarget overwrite this one's variables with their shadows.
cat >bystander.c <<'END'
#include <offkit/launch.h>
int large[400000] = {500}, small = 4, *pointer = &small;
const int constant = 5;
OFFKIT_KERNEL(sum, (int *, result)) { *result = large[0] + *pointer + *(const volatile int *)&constant; }
END
cat >main.c <<'END'
#include "k.h"
#include <offkit/launch.h>
#include <stdio.h>
int main(void)
{
    int result = 0;
    offkit_launch(k_sum, 1, 1, OFFKIT_OUT(&result, sizeof result));
    printf("%d\n", result);
}
END
cpu_image bystander.so bystander.c
offkit wrap k.so --requires unified_shared_memory -o demanding.o
for codec in none zstd; do
    offkit wrap bystander.so --compress=$codec -o k.o --header k.h
    cc -I. "-I$ROOT/include" main.c k.o demanding.o "${OPENMP[@]}" -lzstd -o program
    same "$(./program)" 509
done
