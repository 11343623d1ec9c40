# Prints the completion for zsh.

function quote(text) {
    gsub(/'/, "'\"'\"'", text)
    return "'" text "'"
}

# One specification for _arguments. `joint` says how a value may be attached to this spelling.
function put_flag(key, spelling, joint,    action) {
    action = takes[key] == "file" ? "_files" : takes[key] == "folder" ? "_files -/" : " "
    if (takes[key] == "choice")
        action = "(" choices[key] ")"
    action = ":" escape(value[key], ":") ":" action
    if (takes[key] == "nothing")
        joint = action = ""
    if (takes[key] == "optional") {
        joint = "=-"
        action = ":" action
    }
    print "        " quote("*" spelling joint "[" escape(help[key], "[]:\\") "]" action) " \\"
}

END {
    print "#compdef offkit\n\nlocal -a commands=("
    for (page = 1; page <= pages; page++)
        print "    " quote(name[page] ":" summary[page])
    print ")\n"
    print "if (( CURRENT == 2 )) && [[ $PREFIX == -* ]]; then"
    print "    compadd -- --help --version --print-wrapper-dir\n    return"
    print "elif (( CURRENT == 2 )) || [[ $words[2] == help ]]; then"
    print "    _describe command commands\n    return\nfi\n"
    print "shift words\n(( CURRENT-- ))\ncase $words[1] in"
    for (page = 1; page <= pages; page++) {
        print name[page] ")\n    _arguments -s -S \\"
        for (flag = 1; flag <= flags[page]; flag++) {
            key = page SUBSEP flag
            if (letter[key] != "")
                put_flag(key, "-" letter[key], "+")
            put_flag(key, "--" long[key], "=")
        }
        print "        '*:file:_files'\n    ;;"
    }
    print "esac"
}
