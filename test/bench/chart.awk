# An SVG chart of the results that have a peer: a bar for each speed-up, on a logarithmic scale.
BEGIN { FS = "\t"; LEFT = 390; DECADE = 170; TOP = 52; STEP = 17; WIDTH = 880 }

function x_of(ratio) {
    return LEFT + DECADE * log(ratio) / log(10)
}

function text(x, y, anchor, words) {
    gsub(/&/, "\\&amp;", words)
    printf "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, words
}

$3 { work[++rows] = $1; ratio[rows] = $4 / $2 }

END {
    bottom = TOP + STEP * rows
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n", WIDTH, bottom + 10
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    text(LEFT, 18, "start", "How many times faster offkit is than its peer; orange is under 2x")
    for (i = 1; i <= split("1 2 5 10 20 50 100 200", ticks, " "); i++) {
        printf "<path d=\"M%d %dV%d\" stroke=\"#ddd\"/>\n", x_of(ticks[i]), TOP - 4, bottom
        text(x_of(ticks[i]), TOP - 10, "middle", ticks[i] "x")
    }
    for (i = 1; i <= rows; i++) {
        y = TOP + STEP * (i - 1)
        end = x_of(ratio[i])
        text(LEFT - 20, y + 11, "end", work[i])
        printf "<path d=\"M%d %dH%d\" stroke-width=\"12\" stroke=\"%s\"/>\n", LEFT, y + 7, end, (ratio[i] < 2 ? "#d9822b" : "#2b6cb0")
        text((end > LEFT ? end : LEFT) + 5, y + 11, "start", sprintf("%.1fx", ratio[i]))
    }
    print "</svg>"
}
