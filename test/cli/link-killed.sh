# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# No temporary file outlives the command, however it ends.
part main
mkdir temporary
mkfifo started
printf '#!/bin/sh\necho $$ >started\nexec sleep 60\n' >slow-ld
chmod +x slow-ld
for signal in TERM KILL; do
    TMPDIR=$PWD/temporary offkit link --linker ./slow-ld main.o -o device.o &
    read -r linker <started
    has "$(ls temporary/*)" main.o
    kill "-$signal" $! "$linker"
    wait $! 2>/dev/null || true
    for _ in {1..200}; do
        [ -n "$(ls -A temporary)" ] || break
        sleep 0.05
    done
    same "$(ls -A temporary)" ''
done
[ ! -e device.o ]
