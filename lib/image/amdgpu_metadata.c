/* A code object describes its kernels in a MessagePack document, shown here as JSON:
 *
 *     {"amdhsa.kernels": [{".name": "k", ".symbol": "k.kd", ".vgpr_count": 7, ...
 *                          ".args": [{".offset": 0, ".size": 8, ".value_kind": "global_buffer"}]}]}
 *
 * The runtime supplies the arguments whose kind begins with "hidden_". */
#include "image/amdgpu_metadata.h"

#include "image/message_pack.h"

static struct token expect(struct document *document, mpack_token_type_t type)
{
    struct token token = take_token(document);
    document->damaged |= token.type != type;
    return document->damaged ? (struct token){MPACK_TOKEN_NIL} : token;
}

/* Counts down the items of an array or the pairs of a map. */
static bool another(const struct document *document, uint64_t *left)
{
    return !document->damaged && (*left)-- > 0;
}

static void skip_value(struct document *document)
{
    for (uint64_t pending = 1; pending && !document->damaged; pending--) {
        struct token token = take_token(document);
        if (token.type == MPACK_TOKEN_ARRAY || token.type == MPACK_TOKEN_MAP)
            pending += token.type == MPACK_TOKEN_MAP ? 2 * token.value : token.value;
    }
}

static span take_string(struct document *document)
{
    return expect(document, MPACK_TOKEN_STR).text;
}

static uint32_t take_number(struct document *document)
{
    uint64_t value = expect(document, MPACK_TOKEN_UINT).value;
    document->damaged |= value > UINT32_MAX;
    return (uint32_t)value;
}

static inline bool is_key(span key, const char *name)
{
    return span_equal(key, span_of(name, strlen(name)));
}

/* Returns the argument's kind. */
static span read_argument(struct document *document, offkit_parameter *parameter)
{
    span kind = {0};
    for (uint64_t left = expect(document, MPACK_TOKEN_MAP).value; another(document, &left);) {
        span key = take_string(document);
        if (is_key(key, ".offset"))
            parameter->offset = take_number(document);
        else if (is_key(key, ".size"))
            parameter->size = take_number(document);
        else if (is_key(key, ".value_kind"))
            kind = take_string(document);
        else
            skip_value(document);
    }
    return kind;
}

static offkit_status read_arguments(struct document *document, struct arena *arena,
                                    offkit_symbol *kernel, offkit_error *err)
{
    VEC(offkit_parameter) parameters = {0};
    for (uint64_t left = expect(document, MPACK_TOKEN_ARRAY).value; another(document, &left);) {
        offkit_parameter parameter = {0};
        span kind = read_argument(document, &parameter);
        document->damaged |= !kind.size;
        if (span_starts_with(kind, SPAN_LITERAL("hidden_")))
            continue;
        NEED(parameter.type = arena_string(arena, kind));
        NEED(PUSH(arena, &parameters, parameter));
    }
    kernel->parameters = parameters.items;
    kernel->parameter_count = parameters.count;
    return OFFKIT_OK;
}

static void read_figure(struct document *document, span key, offkit_symbol *kernel)
{
    if (is_key(key, ".vgpr_count"))
        kernel->registers = take_number(document);
    else if (is_key(key, ".sgpr_count"))
        kernel->scalar_registers = take_number(document);
    else if (is_key(key, ".group_segment_fixed_size"))
        kernel->shared = take_number(document);
    else if (is_key(key, ".private_segment_fixed_size"))
        kernel->stack = take_number(document);
    else if (is_key(key, ".max_flat_workgroup_size"))
        kernel->max_threads = take_number(document);
    else if (is_key(key, ".vgpr_spill_count") || is_key(key, ".sgpr_spill_count"))
        kernel->spills = MAX_OF(kernel->spills, 0) + take_number(document);
    else
        skip_value(document);
}

static offkit_status read_kernel(struct document *document, const struct map *kernels,
                                 struct listing *listing, offkit_error *err)
{
    /* The key that says which kernel this is comes after most of the others. */
    offkit_symbol described = blank_symbol(NULL, OFFKIT_SYMBOL_KERNEL);
    span name = {0}, descriptor = {0};
    for (uint64_t left = expect(document, MPACK_TOKEN_MAP).value; another(document, &left);) {
        span key = take_string(document);
        if (is_key(key, ".args"))
            TRY(read_arguments(document, listing->arena, &described, err));
        else if (is_key(key, ".name"))
            name = take_string(document);
        else if (is_key(key, ".symbol"))
            descriptor = take_string(document);
        else
            read_figure(document, key, &described);
    }
    size_t place = map_get(kernels, descriptor);
    if (place == MAP_MISSING) /* the linker dropped or hid it */
        return OFFKIT_OK;
    offkit_symbol *kernel = listing->symbols.items[place];
    if (kernel->parameters_known) /* of several weak definitions, the linker kept the first */
        return OFFKIT_OK;
    bool renamed = name.size && !span_equal(name, span_of_string(kernel->name));
    NEED(described.name = renamed ? arena_string(listing->arena, name) : kernel->name);
    described.weak = kernel->weak;
    described.local = kernel->local;
    described.size = kernel->size;
    described.contents = kernel->contents;
    described.parameters_known = true;
    *kernel = described;
    return OFFKIT_OK;
}

static offkit_status read_kernels(struct document *document, const struct map *kernels,
                                  struct listing *listing, offkit_error *err)
{
    for (uint64_t left = expect(document, MPACK_TOKEN_ARRAY).value; another(document, &left);)
        TRY(read_kernel(document, kernels, listing, err));
    return OFFKIT_OK;
}

offkit_status amdgpu_read_metadata(span note, const struct map *kernels, struct listing *listing,
                                   offkit_error *err)
{
    struct document document = {note};
    for (uint64_t left = expect(&document, MPACK_TOKEN_MAP).value; another(&document, &left);) {
        if (is_key(take_string(&document), "amdhsa.kernels"))
            TRY(read_kernels(&document, kernels, listing, err));
        else
            skip_value(&document);
    }
    if (document.damaged)
        return malformed(err, "the kernel metadata is corrupt near its byte %zu",
                         note.size - document.rest.size);
    return OFFKIT_OK;
}
