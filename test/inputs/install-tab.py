"""install-tab.py SHELL FOLDER: for each line of input, prints the words that the shell offers
after it, with the completions in FOLDER. Bash and zsh complete only on a terminal."""
import os
import pty
import re
import signal
import subprocess
import sys

shell, folder = sys.argv[1:]
lines = sys.stdin.read().splitlines()
signal.alarm(300)

# Control-T puts every match on the command line, where a function named offkit prints them.
SETUP = {
    "bash": f"""source '{folder}/offkit'; bind '"\\C-t": insert-completions'""",
    "zsh": f"""fpath=('{folder}' $fpath); autoload compinit; compinit -u -D
zle -C all complete-word _generic; bindkey '^T' all
zstyle ':completion:all:*' completer _all_matches _complete
zstyle ':completion:all:*' insert true""",
}


def ask_fish():
    script = 'source $argv[1]; for line in $argv[2..]; complete -C "$line"; echo END; end'
    answer = subprocess.check_output(
        ["fish", "--no-config", "-c", script, f"{folder}/offkit.fish", *lines], text=True)
    for matches in answer.split("END\n")[:-1]:
        yield [match.split("\t")[0] for match in matches.splitlines()]


def ask_terminal():
    child, terminal = pty.fork()
    if not child:
        os.execvp(shell, [shell, "--norc" if shell == "bash" else "-f", "-i"])

    def enter(keys):
        os.write(terminal, keys.encode() + b"\n")
        seen = b""
        while not (found := re.search(rb"<<(.*)>>(?s:.*)READY", seen)):
            seen += os.read(terminal, 4096)
        return found[1].decode().split()

    enter(SETUP[shell].replace("\n", "; ") + """; PS1=REA'DY'; offkit() { echo '<'"<$*>"'>'; }; offkit""")
    for line in lines:
        typed = line.split(" ")[1:]
        offered = enter(line + "\x14")[len(typed) - 1:]
        yield [] if offered == typed[-1:] else offered
    os.close(terminal)
    os.waitpid(child, 0)


for words in ask_fish() if shell == "fish" else ask_terminal():
    print(*sorted({word.rstrip("/=").split("=")[-1] for word in words}))
