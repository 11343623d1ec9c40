/* A text file among a linker's inputs is a script, as libc.so is. Of all that one can say, only
 * INPUT, GROUP, STARTUP and INCLUDE, which name more inputs, SEARCH_DIR, and EXTERN and ENTRY,
 * which name symbols, bear on what is taken. */
#include "link/link.h"

#include "support/text.h"

enum { DEEPEST_SCRIPT = 8, MOST_INPUTS = 100 * 1000 };

static bool is_one_of(uint8_t c, const char *set)
{
    return c && strchr(set, c);
}

/* A word, a quoted string or a parenthesis; empty at the end. */
static span next_token(span *text)
{
    static const char blanks[] = " \t\r\n,;{}";
    for (;;) {
        if (span_starts_with(*text, SPAN_LITERAL("/*")))
            *text = span_from(*text, span_find(span_from(*text, 2), SPAN_LITERAL("*/")) + 4);
        else if (is_one_of(load_u8(*text, 0), blanks))
            *text = span_from(*text, 1);
        else
            break;
    }
    size_t size = 1;
    if (load_u8(*text, 0) == '"')
        size = span_find(span_from(*text, 1), SPAN_LITERAL("\"")) + 2;
    else if (!is_one_of(load_u8(*text, 0), "()"))
        while (size < text->size && !is_one_of(load_u8(*text, size), blanks) &&
               !is_one_of(load_u8(*text, size), "()"))
            size++;
    span token = span_first(*text, size);
    *text = span_from(*text, size);
    return token;
}

static bool is_word(span token, const char *word)
{
    return span_equal(token, span_of_string(word));
}

static span unquoted(span token)
{
    return load_u8(token, 0) == '"' ? span_first(span_from(token, 1), token.size - 2) : token;
}

static const char *locate(struct link *link, const char *script, const char *name)
{
    struct arena *arena = &link->arena;
    const char *root = link->options.sysroot, *path = NULL;
    if (name[0] == '/' && root && starts_with(script, root))
        return arena_printf(arena, "%s%s", root, name);
    if (name[0] != '/')
        path = existing(
            arena_printf(arena, "%.*s%s", (int)(path_base(script) - script), script, name));
    path = path ? path : existing(name);
    path = path ? path : find_in_library_paths(arena, link, name);
    return path ? path : name;
}

static offkit_status add_named(struct link *link, offkit_link_input input, span token,
                               unsigned depth, offkit_error *err)
{
    const char *name = arena_string(&link->arena, unquoted(token));
    NEED(name);
    if (depth == DEEPEST_SCRIPT || link->positions > MOST_INPUTS)
        return failure(err, OFFKIT_LIMIT, "linker scripts include one another without end");
    input.search = starts_with(name, "-l");
    input.bytes = (span){0};
    NEED(input.name = input.search ? name + strlen("-l") : locate(link, input.name, name));
    struct stat status;
    if (!input.search && (stat(input.name, &status) || !S_ISREG(status.st_mode)))
        return invalid(err, "cannot find the file %s", name);
    return add_input(link, input, depth + 1, err);
}

offkit_status add_script(struct link *link, offkit_link_input script, span text, unsigned depth,
                         offkit_error *err)
{
    span command = {0};
    size_t nesting = 0;
    for (span token; (token = next_token(&text)).size;) {
        if (is_word(token, "("))
            nesting++;
        else if (is_word(token, ")"))
            nesting -= nesting > 0;
        else if (!nesting && is_word(token, "INCLUDE"))
            TRY_AT(add_named(link, script, next_token(&text), depth, err), "%s", script.name);
        else if (!nesting)
            command = token;
        else if (is_word(command, "SEARCH_DIR"))
            TRY(add_library_path(link, arena_string(&link->arena, unquoted(token)), err));
        else if (is_word(command, "EXTERN") || is_word(command, "ENTRY"))
            TRY(add_root(link, unquoted(token), err));
        else if ((is_word(command, "INPUT") || is_word(command, "GROUP") ||
                  is_word(command, "STARTUP")) &&
                 !is_word(token, "AS_NEEDED"))
            TRY_AT(add_named(link, script, token, depth, err), "%s", script.name);
    }
    return OFFKIT_OK;
}
