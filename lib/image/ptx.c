/* PTX is NVIDIA's portable assembly language, which the driver compiles when it loads it. A module
 * opens with three directives, the last of them optional:
 *
 *     .version 8.0
 *     .target sm_90a, debug
 *     .address_size 64
 *
 * Declarations follow. Each may begin with .visible, .weak, .common or .extern, and is otherwise
 * private to the module:
 *
 *     .global .attribute(.managed) .align 4 .b8 table[16] = {1, 2};
 *     .func (.param .b32 result) helper(.param .b32 x);
 *     .entry kernel(.param .u64 p, .param .align 8 .b8 s[24]) .maxntid 128, 1, 1 { ... }
 *
 * Registers, stack and the layout of shared memory are decided only by the assembler. */
#include "image/reader.h"

#include "image/ptx_lexer.h"
#include "target/target.h"

/* Takes ".version MAJOR.MINOR". */
static bool take_version(struct lexer *lexer, uint16_t *major, uint16_t *minor)
{
    if (!lexer_accept(lexer, ".version"))
        return false;
    span token = lexer->token;
    size_t point = span_find(token, SPAN_LITERAL("."));
    uint64_t whole, fraction;
    struct lexer before = lexer_open(span_first(token, point));
    struct lexer behind = lexer_open(span_from(token, point + 1));
    if (!lexer_number(&before, &whole) || !lexer_number(&behind, &fraction))
        return false;
    *major = (uint16_t)whole;
    *minor = (uint16_t)fraction;
    lexer_advance(lexer);
    return true;
}

bool is_ptx(span bytes)
{
    struct lexer lexer = lexer_open(bytes);
    uint16_t major, minor;
    return take_version(&lexer, &major, &minor);
}

static offkit_status read_header(struct lexer *lexer, struct identity *identity, offkit_error *err)
{
    if (!take_version(lexer, &identity->major, &identity->minor) || !lexer_accept(lexer, ".target"))
        return malformed(err, "line %zu: PTX needs a .target after its .version",
                         lexer_line(lexer));
    do {
        char word[32] = "";
        struct target target;
        if (lexer->token.size && lexer->token.size < sizeof word)
            memcpy(word, lexer->token.data, lexer->token.size);
        if (target_parse(word, &target) && target.vendor == VENDOR_NVIDIA)
            SET_TEXT(identity->arch, target_name(&target).name);
        lexer_advance(lexer);
    } while (lexer_accept(lexer, ","));
    if (!identity->arch[0])
        return malformed(err, "the PTX .target names no GPU");
    /* The language's default is 32, which CUDA 12 dropped. */
    uint64_t bits = 64;
    if (lexer_accept(lexer, ".address_size") &&
        (!lexer_number(lexer, &bits) || (bits != 32 && bits != 64)))
        return malformed(err, "the PTX .address_size is neither 32 nor 64");
    SET_TEXT(identity->triple, bits == 64 ? "nvptx64-nvidia-cuda" : "nvptx-nvidia-cuda");
    return OFFKIT_OK;
}

offkit_status ptx_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct lexer lexer = lexer_open(bytes);
    TRY(read_header(&lexer, identity, err));
    identity->linked = true;
    if (span_find(bytes, SPAN_LITERAL(".entry " REGION_PREFIX)) < bytes.size)
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    return OFFKIT_OK;
}

enum linkage { PRIVATE, VISIBLE, WEAK, EXTERNAL };

/* The directives before a name. */
struct type {
    const char *name; /* NULL for an opaque one, such as .texref */
    uint64_t size, alignment;
    bool managed;
};

static offkit_status expected(const struct lexer *lexer, const char *what, offkit_error *err)
{
    return malformed(err, "line %zu: expected %s in PTX", lexer_line(lexer), what);
}

static bool at_directive(const struct lexer *lexer)
{
    return load_u8(lexer->token, 0) == '.';
}

static void note_scalar(const struct lexer *lexer, struct type *type)
{
    static const struct {
        const char *name;
        uint8_t size;
    } scalars[] = {
        {".b8", 1},  {".u8", 1},  {".s8", 1},  {".b16", 2}, {".u16", 2},   {".s16", 2},
        {".f16", 2}, {".b32", 4}, {".u32", 4}, {".s32", 4}, {".f32", 4},   {".f16x2", 4},
        {".b64", 8}, {".u64", 8}, {".s64", 8}, {".f64", 8}, {".b128", 16},
    };
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        if (lexer_at(lexer, scalars[i].name)) {
            type->name = scalars[i].name;
            type->size = scalars[i].size;
        }
}

/* Skips from "(" past its ")", and tells whether .managed was inside. */
static bool skip_parentheses(struct lexer *lexer)
{
    bool managed = false;
    for (size_t depth = 0; lexer->token.size && (depth || lexer_at(lexer, "("));) {
        depth += lexer_at(lexer, "(");
        depth -= lexer_at(lexer, ")");
        managed |= lexer_at(lexer, ".managed");
        lexer_advance(lexer);
    }
    return managed;
}

static offkit_status read_type(struct lexer *lexer, struct type *type, offkit_error *err)
{
    uint64_t lanes = 1, alignment;
    bool pointer = false; /* after .ptr, .align describes what is pointed at */
    *type = (struct type){0};
    while (at_directive(lexer)) {
        if (lexer_accept(lexer, ".align")) {
            if (!lexer_number(lexer, &alignment) || alignment > UINT32_MAX)
                return expected(lexer, "an alignment", err);
            type->alignment = pointer ? type->alignment : alignment;
        } else if (lexer_accept(lexer, ".attribute")) {
            type->managed |= skip_parentheses(lexer);
        } else {
            lanes = lexer_at(lexer, ".v2") ? 2 : lexer_at(lexer, ".v4") ? 4 : lanes;
            pointer |= lexer_at(lexer, ".ptr");
            note_scalar(lexer, type);
            lexer_advance(lexer);
        }
    }
    type->size *= lanes;
    type->alignment = MAX_OF(type->alignment, type->size);
    return OFFKIT_OK;
}

static offkit_status read_name(struct lexer *lexer, span *name, offkit_error *err)
{
    *name = lexer->token;
    if (!lexer_at_name(lexer))
        return expected(lexer, "a name", err);
    lexer_advance(lexer);
    return OFFKIT_OK;
}

/* Multiplies `*size` by each [N]. An empty [] leaves its length to the initializer. */
static offkit_status read_dimensions(struct lexer *lexer, uint64_t *size, bool *open,
                                     offkit_error *err)
{
    *open = false;
    while (lexer_accept(lexer, "[")) {
        uint64_t length = 1;
        *open |= !lexer_number(lexer, &length);
        if (!lexer_accept(lexer, "]") || __builtin_mul_overflow(*size, length, size))
            return expected(lexer, "the length of an array", err);
    }
    return OFFKIT_OK;
}

/* The text from `first` up to the current token. */
static span text_since(const struct lexer *lexer, span first)
{
    span text = span_from(lexer->text, span_offset(lexer->text, first));
    return span_first(text, span_offset(first, lexer->token));
}

/* Moves to the "," or ";" after an initializer, and returns how many elements it has. */
static uint64_t skip_initializer(struct lexer *lexer)
{
    uint64_t elements = 1;
    for (size_t depth = 0; lexer->token.size && !lexer_at(lexer, ";"); lexer_advance(lexer)) {
        if (lexer_at(lexer, ",") && !depth)
            break;
        elements += lexer_at(lexer, ",") && depth == 1;
        depth += lexer_at(lexer, "{");
        depth -= lexer_at(lexer, "}");
    }
    return elements;
}

static offkit_symbol *add_declared(struct listing *listing, span name, offkit_symbol_kind kind,
                                   enum linkage linkage)
{
    offkit_symbol *symbol = add_symbol(listing, arena_string(listing->arena, name),
                                       linkage == EXTERNAL ? OFFKIT_SYMBOL_UNDEFINED : kind);
    if (symbol) {
        symbol->weak = linkage == WEAK;
        symbol->local = linkage == PRIVATE;
    }
    return symbol;
}

static offkit_status read_variables(struct lexer *lexer, enum linkage linkage, offkit_space space,
                                    struct listing *listing, offkit_error *err)
{
    struct type type;
    TRY(read_type(lexer, &type, err));
    do {
        span name, initializer = {0};
        uint64_t size = type.size;
        bool open;
        TRY(read_name(lexer, &name, err));
        TRY(read_dimensions(lexer, &size, &open, err));
        if (lexer_accept(lexer, "=")) {
            span first = lexer->token;
            uint64_t elements = skip_initializer(lexer);
            initializer = text_since(lexer, first);
            if (open && __builtin_mul_overflow(size, elements, &size))
                return expected(lexer, "a smaller array", err);
        }
        bool dynamic_shared = linkage == EXTERNAL && space == OFFKIT_SPACE_SHARED;
        if (!type.name || load_u8(name, 0) == '$' || dynamic_shared)
            continue;
        offkit_symbol *variable = add_declared(listing, name, OFFKIT_SYMBOL_VARIABLE, linkage);
        NEED(variable);
        variable->size = size;
        variable->contents = initializer;
        variable->space = type.managed ? OFFKIT_SPACE_MANAGED : space;
        variable->alignment = (uint32_t)type.alignment;
    } while (lexer_accept(lexer, ","));
    return lexer_accept(lexer, ";") ? OFFKIT_OK : expected(lexer, "';'", err);
}

static offkit_status read_parameters(struct lexer *lexer, struct arena *arena,
                                     offkit_symbol *kernel, offkit_error *err)
{
    VEC(offkit_parameter) parameters = {0};
    uint64_t end = 0;
    bool known = true;
    if (lexer_accept(lexer, "(") && !lexer_accept(lexer, ")")) {
        do {
            struct type type;
            span name;
            bool open;
            TRY(read_type(lexer, &type, err));
            TRY(read_name(lexer, &name, err));
            TRY(read_dimensions(lexer, &type.size, &open, err));
            uint64_t offset = align_up(end, type.alignment);
            if (__builtin_add_overflow(offset, type.size, &end) || end > UINT32_MAX)
                return expected(lexer, "smaller parameters", err);
            /* Alignment counts from the start of a constant bank, where each GPU puts the
             * parameters at its own multiple of 16. */
            known &= type.name && !open && type.alignment <= 16;
            NEED(PUSH(arena, &parameters,
                      (offkit_parameter){(uint32_t)offset, (uint32_t)type.size, type.name}));
        } while (lexer_accept(lexer, ","));
        if (!lexer_accept(lexer, ")"))
            return expected(lexer, "')'", err);
    }
    kernel->parameters_known = known;
    kernel->parameters = parameters.items;
    kernel->parameter_count = known ? parameters.count : 0;
    return OFFKIT_OK;
}

static void skip_list(struct lexer *lexer)
{
    do
        lexer_advance(lexer);
    while (lexer_accept(lexer, ","));
    lexer_accept(lexer, ";");
}

/* Moves past the directives after the parameters, and returns the bound on threads. */
static int64_t read_tuning(struct lexer *lexer)
{
    int64_t max_threads = OFFKIT_UNKNOWN;
    while (at_directive(lexer)) {
        if (lexer_accept(lexer, ".pragma")) {
            skip_list(lexer);
            continue;
        }
        bool bounds = lexer_at(lexer, ".maxntid") || lexer_at(lexer, ".reqntid");
        uint64_t product = 1;
        lexer_advance(lexer);
        for (uint64_t extent; lexer_number(lexer, &extent); lexer_accept(lexer, ","))
            product *= extent;
        max_threads = bounds ? figure(product) : max_threads;
    }
    return max_threads;
}

static offkit_status read_function(struct lexer *lexer, enum linkage linkage,
                                   offkit_symbol_kind kind, struct listing *listing,
                                   offkit_error *err)
{
    span name;
    lexer_accept(lexer, ".attribute");
    skip_parentheses(lexer); /* attributes and results */
    TRY(read_name(lexer, &name, err));
    offkit_symbol *function = add_declared(listing, name, kind, linkage);
    NEED(function);
    if (function->kind == OFFKIT_SYMBOL_KERNEL)
        TRY(read_parameters(lexer, listing->arena, function, err));
    else
        skip_parentheses(lexer);
    function->max_threads = read_tuning(lexer);
    if (lexer_accept(lexer, ";")) {
        bool needed = linkage == EXTERNAL && !cuda_driver_provides(function->name);
        listing->symbols.count -= !needed; /* any other prototype has its definition further on */
        return OFFKIT_OK;
    }
    span first = lexer->token;
    if (!lexer_at(lexer, "{"))
        return expected(lexer, "a function's body", err);
    if (!lexer_skip_braces(lexer))
        return malformed(err, "truncated: PTX function '%s' has no end", function->name);
    function->contents = text_since(lexer, first);
    function->size = ++function->contents.size;
    lexer_advance(lexer);
    return OFFKIT_OK;
}

static offkit_status read_statement(struct lexer *lexer, struct listing *listing, offkit_error *err)
{
    enum linkage linkage = PRIVATE;
    if (lexer_accept(lexer, ".visible"))
        linkage = VISIBLE;
    else if (lexer_accept(lexer, ".weak") || lexer_accept(lexer, ".common"))
        linkage = WEAK;
    else if (lexer_accept(lexer, ".extern"))
        linkage = EXTERNAL;

    if (lexer_accept(lexer, ".entry"))
        return read_function(lexer, linkage, OFFKIT_SYMBOL_KERNEL, listing, err);
    if (lexer_accept(lexer, ".func"))
        return read_function(lexer, linkage, OFFKIT_SYMBOL_FUNCTION, listing, err);
    if (lexer_accept(lexer, ".global"))
        return read_variables(lexer, linkage, OFFKIT_SPACE_GLOBAL, listing, err);
    if (lexer_accept(lexer, ".const"))
        return read_variables(lexer, linkage, OFFKIT_SPACE_CONSTANT, listing, err);
    if (lexer_accept(lexer, ".shared"))
        return read_variables(lexer, linkage, OFFKIT_SPACE_SHARED, listing, err);
    if (lexer_accept(lexer, ".local") || lexer_accept(lexer, ".tex")) /* in old PTX */
        return OFFKIT_OK;
    if (linkage != PRIVATE || lexer_at(lexer, "}"))
        return expected(lexer, "a declaration", err);
    /* The rest, such as .file, .pragma and debugging sections, declares nothing. */
    if (lexer_at(lexer, "{") && !lexer_skip_braces(lexer))
        return malformed(err, "truncated: a PTX section has no end");
    lexer_advance(lexer);
    return OFFKIT_OK;
}

offkit_status ptx_list(span bytes, struct listing *listing, offkit_error *err)
{
    struct lexer lexer = lexer_open(bytes);
    struct identity identity = {0};
    TRY(read_header(&lexer, &identity, err));
    while (lexer.token.size)
        TRY(read_statement(&lexer, listing, err));
    return OFFKIT_OK;
}
