# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

need chromium

# 100,000 kernels of 100 templates, in a file whose name tries to become markup.
name='<!--<script>document.title=1<'
mkdir -p "tree/$name"
awk 'BEGIN { print ".version 8.0\n.target sm_80"
    for (i = 0; i < 100000; i++) printf ".entry _Z4k%03dILi%dEEvv() {%*s}\n", i % 100, i, i % 100, "" }' \
    >"tree/$name/script><img src=x onerror=\"document.title=2\">@DATA@.ptx"
cubin tree/small.cubin 90
offkit size tree --html page.html
same "$(grep -c '</script>' page.html)" 2
lacks "$(grep -av '^  "' page.html)" 'https?:|src=|href='

# The page runs as it is, followed by a script that uses it as a person would.
{ cat page.html && echo '<script>' && cat "$INPUTS/size-clicks.js" && echo '</script>'; } >driven.html
HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1200,800 --virtual-time-budget=5000 \
    --dump-dom "file://$PWD/driven.html" >dom 2>chromium.log
seen=$(sed -n '/<pre id="seen">/,/<\/pre>/p' dom)
has "$seen" 'title: tree, elements from names: 0, painted: true$'
has "$seen" '^click: #0, 2 steps, tree/&lt;!--&lt;script&gt;document.title=1&lt;/script&gt;&lt;img src=x .*@DATA@.ptx '
has "$seen" '^click: #0/0, 3 steps, sm_80 '
has "$seen" '^list: #0/0/0, 4 steps, k099&lt;&gt; .*, 301 listed'
has "$seen" '^escape: #0/0, 3 steps, sm_80 '
has "$seen" '^address: #1, 2 steps, tree/small.cubin '
has "$seen" '^filter: , 1 steps, total .*, 1 listed'
