/* C++ names, spelled by the demangler in GCC's libsupc++.
 *
 * A mangled name can refer back to its own parts, so its spelling can be exponentially longer.
 * This entry point allocates nothing and hands over its text in pieces, so we can jump out. */
#include "image/demangle.h"

#include "support/text.h"

#include <offkit/symbols.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __gcclibcxx_demangle_callback(const char *name, void (*take)(const char *, size_t, void *),
                                  void *context);

enum { LONGEST_NAME = 1024 }; /* the demangler's own limit, which protects its stack */
enum { MOST_PATHS = 1 << 16 };

/* The demangler searches the operand of a pack expansion before it prints any of it, so we cannot
 * interrupt that. Whether there may be an operand that is more than one parameter: */
static bool may_search(const char *name)
{
    bool in_expression = false;
    for (const char *at = name; at[0] && at[1]; at++) {
        if (at[0] == 'D' && at[1] == 'p' && at[2 + strspn(at + 2, "KOPRV")] != 'T')
            return true;
        if (in_expression && at[0] == 's' && strchr("pPZ", at[1]) && !strchr("Tf", at[2]))
            return true;
        in_expression |= at[0] == 'A' || at[0] == 'X' || (at[0] == 'D' && strchr("OTtv", at[1]));
    }
    return false;
}

/* An upper bound on the ways to reach any one part of a name through its back references, which
 * are S, a number in base 36, and an underscore. */
static double count_paths(const char *name)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint16_t uses[36 * 36 + 1] = {0};
    double paths = 1;
    for (const char *at = strchr(name, 'S'); at; at = strchr(at + 1, 'S')) {
        size_t length = strspn(at + 1, digits);
        if (at[1 + length] != '_')
            continue;
        double earlier = length > 2 ? 0 : uses[length ? 1 + strtol(at + 1, NULL, 36) : 0]++;
        paths *= (earlier + 2) / (earlier + 1);
    }
    return paths;
}

struct spelling {
    struct demangled *room;
    size_t size;
    jmp_buf too_long;
};

static void take_piece(const char *piece, size_t size, void *context)
{
    struct spelling *spelling = context;
    if (size >= sizeof spelling->room->text - spelling->size)
        longjmp(spelling->too_long, 1);
    memcpy(spelling->room->text + spelling->size, piece, size);
    spelling->size += size;
}

static bool spell(const char *name, struct spelling *spelling)
{
    if (setjmp(spelling->too_long))
        return false;
    return __gcclibcxx_demangle_callback(name, take_piece, spelling) == 0;
}

char *demangle(const char *name, struct demangled *room)
{
    /* Without the prefix, a kernel named `f` would be read as the type float. */
    if (!name || !starts_with(name, "_Z"))
        return NULL;
    if (strlen(name) > LONGEST_NAME || (may_search(name) && count_paths(name) > (double)MOST_PATHS))
        return NULL;
    struct spelling spelling = {room};
    if (!spell(name, &spelling))
        return NULL;
    room->text[spelling.size] = 0;
    return room->text;
}

char *offkit_demangle(const char *name)
{
    struct demangled room;
    return demangle(name, &room) ? strdup(room.text) : NULL;
}

char *cut_parameters(char *demangled)
{
    char *end = strrchr(demangled, ')');
    if (!end || end[1])
        return demangled;
    for (int depth = 0; end > demangled; end--) {
        depth += (*end == ')') - (*end == '(');
        if (!depth)
            break;
    }
    *end = 0;
    return demangled;
}

const char *without_result(const char *demangled)
{
    return starts_with(demangled, "void ") ? demangled + strlen("void ") : demangled;
}
