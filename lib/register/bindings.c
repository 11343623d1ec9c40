/* The JSON form of a list of bindings. See docs/wrap.md. */
#include "register/plan.h"

#include "base/json_read.h"

enum { BINDINGS_VERSION = 1 };

static offkit_status read_binding(json_object *json, offkit_binding *binding, offkit_error *err)
{
    static const char *const keys[] = {"name", "symbol",     "kind",       "runtime",
                                       "size", "dimensions", "normalized", NULL};
    const char *kind = NULL, *runtime = NULL;
    uint64_t dimensions = 0;
    TRY(json_expect_keys(json, keys, err));
    TRY(json_get_string(json, "name", &binding->name, err));
    TRY(json_get_string(json, "symbol", &binding->symbol, err));
    TRY(json_get_string(json, "kind", &kind, err));
    TRY(json_get_string(json, "runtime", &runtime, err));
    TRY(json_get_number(json, "size", INT64_MAX, &binding->size, err));
    TRY(json_get_number(json, "dimensions", UINT8_MAX, &dimensions, err));
    TRY(json_get_bool(json, "normalized", &binding->normalized, err));
    binding->dimensions = (uint32_t)dimensions;
    if (kind)
        TRY(entry_kind_parse(kind, &binding->kind, err));
    return runtime ? offkit_runtime_parse(runtime, &binding->runtime, err) : OFFKIT_OK;
}

static offkit_status read_list(struct arena *arena, span text, offkit_wrap_options *options,
                               offkit_error *err)
{
    static const char *const keys[] = {"version", "entries", NULL};
    json_object *root, *list = NULL;
    uint64_t version = BINDINGS_VERSION;
    TRY(json_parse(arena, text, &root, err));
    if (json_object_is_type(root, json_type_array)) {
        list = root;
    } else {
        TRY(json_get_number(root, "version", UINT32_MAX, &version, err));
        if (version != BINDINGS_VERSION)
            return failure(err, OFFKIT_UNSUPPORTED,
                           "this offkit reads version %d of the entry list, not %" PRIu64,
                           BINDINGS_VERSION, version);
        TRY(json_expect_keys(root, keys, err));
        TRY(json_get_array(root, "entries", &list, err));
    }
    offkit_binding *bindings = NEW(arena, offkit_binding, json_length(list));
    NEED(options->bindings = bindings);
    options->binding_count = json_length(list);
    for (size_t i = 0; i < options->binding_count; i++)
        TRY_AT(read_binding(json_object_array_get_idx(list, i), &bindings[i], err), "entry %zu", i);
    return OFFKIT_OK;
}

offkit_status bindings_read(struct arena *arena, offkit_wrap_options *options, offkit_error *err)
{
    const struct input *input;
    TRY(input_open(arena, options->bindings_path, &input, err));
    TRY_AT(read_list(arena, input->bytes, options, err), "%s", input->name);
    return OFFKIT_OK;
}
