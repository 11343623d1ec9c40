# Completion of offkit for bash. It does not need the bash-completion package.

_offkit() {
    local word=$2 flag=$3 commands flags takes choices
    # Bash splits --flag=value into three words.
    if [ "$flag" = = ]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    elif [ "$word" = = ]; then
        word=''
    fi
    _offkit_describe "${COMP_WORDS[1]}" "$flag"

    if [ "$COMP_CWORD" = 1 ]; then
        choices="$commands help --help --version --print-wrapper-dir"
    elif [ "${COMP_WORDS[1]}" = help ]; then
        choices=$commands
    elif [[ -z $takes && $word == -* ]]; then
        choices=$flags
    elif [ "$takes" = folder ]; then
        compopt -o dirnames
    elif [ "${takes:-file}" = file ]; then
        compopt -o default
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _offkit offkit
