# The man pages and completions know every command and flag, as man, bash, zsh and fish see them.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
need man groff zsh fish python3
help=$BUILD/packaging/help
mkdir -p home files/folder
touch files/image.ptx
export HOME=$WORK/home MANWIDTH=200 MANPATH=$help
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
commands=$(offkit --help | sed -n '/^Example/q; s/^  \([a-z]*\) .*/\1/p' | sort)
has "$commands" '^wrap$'
# A sanitizer has nothing to find in text that has been generated already.
sampled=$commands
! is_sanitized || sampled=pack

flags_of() {
    offkit "$1" --help | sed -En 's/^  (-.,|   ) (--[a-z0-9-]+).*/\2/p' | sort
}

same "$(groff -man -ww -z "$help"/man1/*.1 2>&1)" ''
same "$(man offkit | sed -n 's/^ *offkit-\([a-z]*\)(1)$/\1/p' | sort)" "$commands"
has "$(man offkit)" '^EXIT STATUS'
for command in $sampled; do
    page=$(man "offkit-$command" | tr -s ' \n' ' ')
    while read -r line; do
        [[ ${page,,} == *"${line,,}"* ]] || fail "offkit-$command(1) lacks: $line"
    done < <(offkit "$command" --help | sed -E 's/^(Usage|Example)s?://; /^[A-Z]/s/\.$//' | tr -s ' ')
done

# Each case is a line, and the words that Tab offers after it.
cases=(
    'offkit unp' unpack
    'offkit help ins' inspect
    'offkit inspect --kind p' ptx
    'offkit inspect --runtime=h' hip
    'offkit inspect --json im' image.ptx
    'offkit wrap -o im' image.ptx
    'offkit wrap --prefix im' ''
    'offkit pack --compress im' image.ptx
    'offkit link --cuda-path ' folder
)
for command in $sampled; do
    cases+=("offkit $command --" "$(flags_of "$command" | xargs)")
done
for ((i = 0; i < ${#cases[@]}; i += 2)); do
    echo "${cases[i]}" >>lines
    echo "${cases[i + 1]}" >>expected
done
cd files
for shell in bash zsh fish; do
    python3 "$INPUTS/install-tab.py" $shell "$help" <../lines | diff ../expected - || fail "$shell completes otherwise"
done
