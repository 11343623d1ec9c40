/* Cutting up PTX. Each declaration is a piece, and is hashed token by token, so that comments and
 * blanks do not count. Compilers number labels through the whole module, and these are numbered
 * afresh in each function. */
#include "analyze/diff/digest.h"

#include "image/ptx_lexer.h"

struct declaration {
    span text, name;
    bool is_function, is_kernel, is_defined;
    size_t piece;
};

struct module {
    struct cutter *cutter;
    VEC(struct declaration) declarations;
    struct map names; /* to the declaration, which is the definition if there is one */
};

static bool at_identifier(const struct lexer *lexer)
{
    uint8_t first = load_u8(lexer->token, 0);
    return lexer_at_name(lexer) && (first < '0' || first > '9');
}

static void skip_operands(struct lexer *lexer)
{
    for (uint64_t number; lexer_number(lexer, &number);)
        continue;
}

/* .loc FILE LINE COLUMN [, function_name LABEL [+ N], inlined_at FILE LINE COLUMN] */
static bool skip_location(struct lexer *lexer)
{
    if (!lexer_accept(lexer, ".loc"))
        return false;
    for (skip_operands(lexer); lexer_accept(lexer, ","); skip_operands(lexer)) {
        if (lexer_accept(lexer, "function_name")) {
            lexer_advance(lexer);
            lexer_accept(lexer, "+");
        } else {
            lexer_accept(lexer, "inlined_at");
        }
    }
    return true;
}

/* .file N "PATH" [, TIME, SIZE], and .section NAME { ... } */
static bool skip_debugging(struct lexer *lexer)
{
    if (lexer_accept(lexer, ".file")) {
        skip_operands(lexer);
        while (load_u8(lexer->token, 0) == '"' || lexer_at(lexer, ",")) {
            lexer_advance(lexer);
            skip_operands(lexer);
        }
        return true;
    }
    if (!lexer_accept(lexer, ".section"))
        return skip_location(lexer);
    lexer_advance(lexer);
    if (lexer_at(lexer, "{") && lexer_skip_braces(lexer))
        lexer_advance(lexer);
    return true;
}

static span text_between(span first, span last)
{
    return span_of(first.data, span_offset(first, last) + last.size);
}

/* The opening directives have one operand each, or a list, and no semicolon. */
static bool take_opening(struct lexer *lexer, struct declaration *declaration)
{
    span first = lexer->token;
    if (!lexer_accept(lexer, ".version") && !lexer_accept(lexer, ".target") &&
        !lexer_accept(lexer, ".address_size"))
        return false;
    do {
        declaration->text = text_between(first, lexer->token);
        lexer_advance(lexer);
    } while (lexer_accept(lexer, ","));
    return true;
}

static struct declaration take_declaration(struct lexer *lexer)
{
    struct declaration declaration = {.is_defined = !lexer_at(lexer, ".extern")};
    span first = lexer->token;
    if (take_opening(lexer, &declaration))
        return declaration;
    bool is_pragma = false;
    for (size_t depth = 0; lexer->token.size; lexer_advance(lexer)) {
        declaration.is_kernel |= lexer_at(lexer, ".entry");
        declaration.is_function |= declaration.is_kernel || lexer_at(lexer, ".func");
        is_pragma |= declaration.is_function && lexer_at(lexer, ".pragma");
        depth += lexer_at(lexer, "(");
        depth -= lexer_at(lexer, ")");
        if (!depth && !declaration.name.size && at_identifier(lexer) &&
            !span_starts_with(first, SPAN_LITERAL(".alias")))
            declaration.name = lexer->token;
        bool has_body = lexer_at(lexer, "{") && lexer_skip_braces(lexer) && declaration.is_function;
        if (lexer_at(lexer, ";") && !is_pragma) {
            declaration.is_defined &= !declaration.is_function;
            break;
        }
        is_pragma &= !lexer_at(lexer, ";");
        if (has_body)
            break;
    }
    declaration.text = text_between(first, lexer->token);
    lexer_advance(lexer);
    return declaration;
}

static offkit_status declare(struct module *module, struct declaration declaration,
                             offkit_error *err)
{
    struct cutter *cutter = module->cutter;
    const char *name = arena_string(&cutter->scratch, declaration.name);
    NEED(name);
    bool is_named =
        declaration.is_kernel ||
        (*name && declaration.is_defined && !is_private_name(name, declaration.is_function, false));
    enum role role = !is_named                 ? ROLE_PRIVATE
                     : declaration.is_function ? ROLE_FUNCTION
                                               : ROLE_VARIABLE;
    TRY(add_piece(cutter, role, is_named ? name : "declarations", declaration.text.size,
                  &declaration.piece, err));
    struct piece *piece = piece_at(cutter, declaration.piece);
    if (!is_named)
        mix_into(piece, declaration.is_defined ? hash_private_name(name) : hash_text(name));
    if (!declaration.is_defined)
        piece->role_if_unused = ROLE_IMPLIED;
    if (!declaration.is_defined && !is_named)
        piece->name = "prototypes";

    size_t *place = map_at(&cutter->scratch, &module->names, declaration.name);
    NEED(place);
    if (*place == MAP_MISSING || declaration.is_defined)
        *place = module->declarations.count;
    NEED(PUSH(&cutter->scratch, &module->declarations, declaration));
    return OFFKIT_OK;
}

static bool is_numbered(span name)
{
    static const char *const prefixes[] = {"$L", "BB", "LBB", "__local_depot", "prototype_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (load_u8(name, 0) == (uint8_t)prefixes[i][0] &&
            span_starts_with(name, span_of_string(prefixes[i])))
            return true;
    return false;
}

static bool skip_debugging_label(struct lexer *lexer)
{
    if (!span_starts_with(lexer->token, SPAN_LITERAL("$L__tmp")) &&
        !span_starts_with(lexer->token, SPAN_LITERAL("$L__func_")))
        return false;
    struct lexer ahead = *lexer;
    lexer_advance(&ahead);
    if (!lexer_accept(&ahead, ":"))
        return false;
    *lexer = ahead;
    return true;
}

/* Hashes "[N] = {1, 2, 3};" as the bytes that it spells, if it is no more than that. */
static bool take_literal(struct lexer *lexer, uint64_t *hash)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    struct lexer ahead = *lexer;
    uint64_t number;
    if (!lexer_accept(&ahead, "[") || !lexer_number(&ahead, &number) ||
        !lexer_accept(&ahead, "]") || !lexer_accept(&ahead, "=") || !lexer_accept(&ahead, "{"))
        return false;
    do {
        if (!lexer_number(&ahead, &number) || number > UINT8_MAX)
            return false;
        buffer_fill(&bytes, (uint8_t)number, 1);
    } while (lexer_accept(&ahead, ","));
    if (bytes.failed || !lexer_at(&ahead, "}"))
        return false;
    *hash = hash_data(span_of(bytes.data, bytes.size));
    *lexer = ahead;
    return true;
}

static offkit_status hash_identifier(struct module *module, const struct declaration *declaration,
                                     span name, struct arena *arena, struct map *labels,
                                     uint64_t *hash, offkit_error *err)
{
    size_t used = map_get(&module->names, name);
    *hash = 0;
    if (used != MAP_MISSING) {
        size_t piece = module->declarations.items[used].piece;
        bool is_own = span_equal(name, declaration->name);
        return is_own ? OFFKIT_OK : add_use(module->cutter, declaration->piece, piece, err);
    }
    if (is_numbered(name)) {
        size_t *number = map_at(arena, labels, name);
        NEED(number);
        *hash = *number = *number == MAP_MISSING ? labels->count : *number;
    } else {
        /* Parameters are named after their function. */
        bool is_parameter = span_starts_with(name, declaration->name);
        *hash = hash_mix(is_parameter,
                         hash_name(span_from(name, is_parameter ? declaration->name.size : 0)));
    }
    return OFFKIT_OK;
}

static offkit_status hash_declaration(struct module *module, const struct declaration *declaration,
                                      offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct map labels = {0};
    struct piece *piece = piece_at(module->cutter, declaration->piece);
    bool may_be_literal = is_private(piece) && !declaration->is_function;
    for (struct lexer lexer = lexer_open(declaration->text); lexer.token.size;) {
        if (skip_location(&lexer) || skip_debugging_label(&lexer))
            continue;
        uint64_t hash;
        if (at_identifier(&lexer) && load_u8(lexer.token, 0) != '%')
            TRY(hash_identifier(module, declaration, lexer.token, &arena, &labels, &hash, err));
        else if (!may_be_literal || !take_literal(&lexer, &hash))
            hash = hash_bytes(lexer.token);
        mix_into(piece, hash);
        lexer_advance(&lexer);
    }
    return OFFKIT_OK;
}

/* The sizes that `inspect` gives. */
static void take_sizes(struct module *module)
{
    FOR_EACH (symbol, module->cutter->symbols) {
        size_t index = map_get(&module->names, span_of_string((*symbol)->name));
        if (index < module->declarations.count && (*symbol)->size <= INT64_MAX)
            piece_at(module->cutter, module->declarations.items[index].piece)->figures.size =
                (int64_t)(*symbol)->size;
    }
}

offkit_status cut_ptx(struct cutter *cutter, span bytes, offkit_error *err)
{
    struct module module = {cutter};
    for (struct lexer lexer = lexer_open(bytes); lexer.token.size;)
        if (!skip_debugging(&lexer))
            TRY(declare(&module, take_declaration(&lexer), err));
    FOR_EACH (declaration, module.declarations)
        TRY(hash_declaration(&module, declaration, err));
    take_sizes(&module);
    return OFFKIT_OK;
}
