/* Reading a GNU linker's command line, for what decides which archive members it takes. */
#include "link.h"

#include "support/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PUSHED = 32 };

/* Options whose value may be the next word. Any long one may have one dash or two. */
static const char with_values[] =
    "A F G I L O P R T Y a b c e f h l m o u y z Map Tbss Tdata Ttext Ttext-segment architecture "
    "assert audit auxiliary default-script defsym depaudit dependency-file dynamic-linker "
    "dynamic-list entry error-handling-script exclude-libs export-dynamic-symbol "
    "export-dynamic-symbol-list filter fini flavor format hash-style image-base init just-symbols "
    "library library-path oformat out-implib output plugin plugin-opt require-defined "
    "retain-symbols-file rpath rpath-link script section-start soname symbol-ordering-file sysroot "
    "trace-symbol undefined undefined-glob version-script wrap dT Trodata-segment Tldata-segment";

static struct {
    offkit_link_input modes[MOST_PUSHED];
    size_t depth;
    bool takes_data; /* after `-b binary` */
} state;

/* What is not there is for the linker to complain of. */
static void add_file(const char *path)
{
    struct stat status;
    if (!state.takes_data && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        request_host_input(path, false);
}

/* The linker looks for a script in the library folders too. */
static void add_script(const char *name)
{
    if (access(name, F_OK) == 0 || name[0] == '/')
        add_file(name);
    else
        request_host_input(join(":", name), true);
}

static void add_wrapped(const char *symbol)
{
    words_push(&request.undefined, symbol);
    words_push(&request.undefined, join("__wrap_", symbol));
}

static void apply_value(const char *name, const char *value, struct wrapping *wrapping)
{
    if (is_among(name, "l library"))
        request_host_input(value, true);
    else if (is_among(name, "L library-path"))
        words_push(&request.library_paths, value);
    else if (is_among(name, "T script dT default-script"))
        add_script(value);
    else if (is_among(name, "u undefined require-defined e entry init fini export-dynamic-symbol"))
        words_push(&request.undefined, value);
    else if (is_among(name, "defsym") && strchr(value, '='))
        words_push(&request.undefined, strchr(value, '=') + 1);
    else if (is_among(name, "wrap"))
        add_wrapped(value);
    else if (is_among(name, "b format"))
        state.takes_data = same_text(value, "binary");
    else if (is_among(name, "sysroot"))
        request.options.sysroot = value;
    else if (is_among(name, "o output"))
        wrapping->output = value;
    else if (is_among(name, "undefined-glob"))
        die("cannot honour --undefined-glob; use -u or --whole-archive");
}

static void apply_switch(const char *name)
{
    offkit_link_input *mode = &request.mode;
    if (is_among(name, "whole-archive no-whole-archive"))
        mode->whole_archive = !starts_with(name, "no-");
    else if (is_among(name, "start-lib end-lib"))
        mode->lazy = starts_with(name, "start");
    else if (is_among(name, "Bstatic dn non_shared static"))
        mode->static_only = true;
    else if (is_among(name, "Bdynamic dy call_shared"))
        mode->static_only = false;
    else if (is_among(name, "r i Ur relocatable"))
        request.options.relocatable = mode->static_only = true;
    else if (is_among(name, "push-state") && state.depth < MOST_PUSHED)
        state.modes[state.depth++] = *mode;
    else if (is_among(name, "pop-state") && state.depth)
        *mode = state.modes[--state.depth];
}

size_t read_linker_words(struct words words, struct wrapping *wrapping)
{
    const char *word = words.items[0];
    if (word[0] != '-' || !word[1]) {
        add_file(word);
        return 1;
    }
    const char *text = word + 1 + (word[1] == '-');
    const char *name = keep_text(text, strcspn(text, "=")), *rest = text + strlen(name);
    if (is_among(text, with_values) && words.count > 1) {
        apply_value(name, words.items[1], wrapping);
        return 2;
    }
    if (*rest && name[0] && name[1] && is_among(name, with_values))
        apply_value(name, rest + 1, wrapping);
    else if (word[1] != '-' && strchr("lLoTu", word[1]))
        apply_value(keep_text(text, 1), text + 1, wrapping);
    else
        apply_switch(name);
    return 1;
}
