# Prints complete.bash, and the function that tells it of a command and of one of its flags.

END {
    copy_file(ENVIRON["HERE"] "/complete.bash")
    for (page = 1; page <= pages; page++)
        commands = commands " " name[page]
    print "\n_offkit_describe() {\n    commands='" trim(commands) "' flags='' takes='' choices=''\n    case $1 in"
    for (page = 1; page <= pages; page++) {
        print "    " name[page] ")\n        case $2 in"
        all = ""
        for (flag = 1; flag <= flags[page]; flag++) {
            key = page SUBSEP flag
            all = all " --" long[key]
            if (takes[key] != "nothing" && takes[key] != "optional")
                printf "        %s--%s) takes=%s%s ;;\n", letter[key] == "" ? "" : "-" letter[key] " | ",
                    long[key], takes[key], takes[key] == "choice" ? " choices='" choices[key] "'" : ""
        }
        print "        esac\n        flags='" trim(all) "'\n        ;;"
    }
    print "    esac\n}"
}
