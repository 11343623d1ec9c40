# Reads `offkit --version`, `offkit --help` and each command's --help, for a second script to print.
#
# Page 0 is offkit itself and pages 1 to `pages` are the commands. Each has a name[], a summary[],
# and lines of usage[] and example[]. Its flags[page] flags, by [page, number], have a letter, long,
# value and help; `takes` is "nothing", "optional", "file", "folder", "choice" (of choices) or "text".

function append(lines, line) {
    return lines == "" ? line : lines "\n" line
}

# The words of a help that only lists them, as in "only cubin, ptx or elf (default: all)".
function listed_words(text) {
    gsub(/ \([^)]*\)|, for [a-z]+,/, "", text)
    sub(/^(only|likewise) ([a-z]* ?for )?/, "", text)
    gsub(/,? or |, /, ",", text)
    if (text !~ /^[a-z0-9_]+(,[a-z0-9_]+)+$/)
        return ""
    gsub(/,/, " ", text)
    return text
}

function describe_flag(text,    key) {
    key = pages SUBSEP flags[pages]
    help[key] = text
    choices[key] = listed_words(text)
    if (value[key] == "")
        takes[key] = "nothing"
    else if (value[key] ~ /^\[/)
        takes[key] = "optional"
    else if (value[key] ~ /^(FILE|PATH|SOURCE|PROGRAM)/)
        takes[key] = "file"
    else if (value[key] == "DIR")
        takes[key] = "folder"
    else
        takes[key] = choices[key] == "" ? "text" : "choice"
}

function read_flag(line,    key, end) {
    key = pages SUBSEP (++flags[pages])
    letter[key] = line ~ /^  -/ ? substr(line, 4, 1) : ""
    line = substr(line, 9) "  "
    match(line, /^[a-z0-9-]+/)
    long[key] = substr(line, 1, RLENGTH)
    line = substr(line, RLENGTH + 1)
    end = index(line, "  ")
    value[key] = trim(substr(line, 1, end - 1))
    describe_flag(trim(substr(line, end)))
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# Puts a backslash before each of these characters.
function escape(text, characters,    i, c, result) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (index(characters, c) ? "\\" : "") c
    }
    return result
}

function copy_file(path, to,    line) {
    while ((getline line < path) > 0)
        if (to == "") print line; else print line > to
}

NR == 1 { version = $2; pages = -1; next }
/^Usage: / {
    pages++
    name[pages] = pages ? $3 : "offkit"
    usage[pages] = substr($0, 8)
    part = "usage"
    next
}
part == "usage" && /^ / { usage[pages] = append(usage[pages], trim($0)); next }
part == "usage" { sub(/\.$/, ""); summary[pages] = tolower(substr($0, 1, 1)) substr($0, 2); part = "body"; next }
/^Examples?:$/ { part = "example"; next }
part == "example" { example[pages] = append(example[pages], substr($0, 3)); next }
!pages || /^$/ { next }
/^  (-.,|   ) --/ { read_flag($0); next }
/^        / { describe_flag(trim(help[pages, flags[pages]] " " trim($0))); next }
{ print "parse.awk: cannot read this line of --help: " $0 | "cat >&2"; exit 1 }
