/* C++ names, spelled by the demangler in GCC's libsupc++.
 *
 * A mangled name can refer back to its own parts, so its spelling can be exponentially longer.
 * This entry point allocates nothing and hands over its text in pieces, so we can jump out. */
#include "support/buffer.h"
#include "support/text.h"

#include <offkit/symbols.h>
#include <setjmp.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __gcclibcxx_demangle_callback(const char *name, void (*take)(const char *, size_t, void *),
                                  void *context);

enum { LONGEST_SPELLING = 64 * 1024 };

struct spelling {
    struct buffer text;
    jmp_buf too_long;
};

static void take_piece(const char *piece, size_t size, void *context)
{
    struct spelling *spelling = context;
    buffer_append(&spelling->text, piece, size);
    if (spelling->text.failed || spelling->text.size > LONGEST_SPELLING)
        longjmp(spelling->too_long, 1);
}

static bool spell(const char *name, struct spelling *spelling)
{
    if (setjmp(spelling->too_long))
        return false;
    return __gcclibcxx_demangle_callback(name, take_piece, spelling) == 0;
}

char *offkit_demangle(const char *name)
{
    /* Without the prefix, a kernel named `f` would be read as the type float. */
    if (!name || !starts_with(name, "_Z"))
        return NULL;
    struct spelling spelling = {0};
    char *text = spell(name, &spelling) ? strdup(buffer_string(&spelling.text)) : NULL;
    buffer_free(&spelling.text);
    return text;
}
