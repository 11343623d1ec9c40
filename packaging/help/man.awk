# Writes offkit.1 and an offkit-COMMAND.1 for each command.

function roff(text) {
    gsub(/\\/, "\\e", text)
    text = escape(text, "-")
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return text ~ /^\./ ? "\\&" text : text
}

function put(line) {
    print line > file
}

function put_lines(section, text,    lines, count, i) {
    put(".SH " section "\n.nf")
    count = split(text, lines, "\n")
    for (i = 1; i <= count; i++)
        put(roff(lines[i]))
    put(".fi")
}

function begin_page(page, title) {
    file = ENVIRON["OUT"] "/man1/" title ".1"
    put(".TH " roff(toupper(title)) " 1 \"\" \"offkit " version "\" \"offkit manual\"\n.nh\n.ad l")
    put(".SH NAME\n" roff(title) " \\- " roff(summary[page]))
    put_lines("SYNOPSIS", usage[page])
}

function put_flag(key,    short, operand) {
    short = letter[key] == "" ? "" : "\\fB\\-" letter[key] "\\fR, "
    operand = value[key] == "" ? "" : (takes[key] == "optional" ? "" : " ") "\\fI" roff(value[key]) "\\fR"
    put(".TP\n" short "\\fB" roff("--" long[key]) "\\fR" operand "\n" roff(help[key]))
}

END {
    begin_page(0, "offkit")
    put(".SH COMMANDS")
    for (page = 1; page <= pages; page++)
        put(".TP\n.BR " roff("offkit-" name[page]) " (1)\n" roff(summary[page]))
    copy_file(ENVIRON["HERE"] "/conventions.man", file)
    put_lines("EXAMPLES", example[0])
    close(file)

    for (page = 1; page <= pages; page++) {
        begin_page(page, "offkit-" name[page])
        put(".SH OPTIONS")
        for (flag = 1; flag <= flags[page]; flag++)
            put_flag(page SUBSEP flag)
        put_lines("EXAMPLES", example[page])
        put(".SH SEE ALSO\n.BR offkit (1)\nfor images, selectors, the exit status and the environment.")
        close(file)
    }
}
