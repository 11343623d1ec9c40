# Prints the completion for fish.

function quote(text) {
    return "'" escape(text, "'\\") "'"
}

function argument(key) {
    if (takes[key] == "choice")
        return " -x -a " quote(choices[key])
    if (takes[key] == "folder")
        return " -x -a '(__fish_complete_directories)'"
    return takes[key] == "file" ? " -r -F" : takes[key] == "text" ? " -x" : ""
}

END {
    # Only the first word is the command: a file may be named `check`.
    print "function __offkit_in\n    set -l words (commandline -opc)"
    print "    contains -- \"$words[2]\" $argv\nend\n"
    print "complete -c offkit -n \"__offkit_in ''\" -l help -l version -l print-wrapper-dir"
    for (page = 1; page <= pages; page++) {
        print "\ncomplete -c offkit -n \"__offkit_in '' help\" -f -a " name[page] " -d " quote(summary[page])
        for (flag = 1; flag <= flags[page]; flag++) {
            key = page SUBSEP flag
            printf "complete -c offkit -n '__offkit_in %s'%s -l %s%s -d %s\n", name[page],
                letter[key] == "" ? "" : " -s " letter[key], long[key], argument(key), quote(help[key])
        }
    }
}
