# The results as rows of Markdown. A result is the work, its seconds, the peer's name and seconds,
# the floor's name and seconds, and the peak in KiB.
BEGIN { FS = "\t" }

function spell(seconds) {
    if (seconds >= 1)
        return sprintf("%.2f s", seconds)
    return sprintf(seconds >= 0.01 ? "%.0f ms" : seconds >= 0.001 ? "%.1f ms" : "%.3f ms", seconds * 1000)
}

{
    printf "| %s | %s ", $1, spell($2)
    printf "%s", ($3 ? sprintf("| %s: %s | %.1fx ", $3, spell($4), $4 / $2) : "| | ")
    printf "%s", ($5 ? sprintf("| %s: %s | %.2fx ", $5, spell($6), $2 / $6) : "| | ")
    print ($7 ? sprintf("| %.0f MiB |", $7 / 1024) : "| |")
}
