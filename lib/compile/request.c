#include "compile/build.h"

#include "base/input.h"
#include "support/text.h"

static offkit_status read_sources(struct request *request, offkit_sources given, offkit_error *err)
{
    offkit_source *sources = NEW(&request->arena, offkit_source, given.count + 1);
    NEED(sources);
    if (!given.count)
        return invalid(err, "there is no module to compile");
    for (size_t i = 0; i < given.count; i++) {
        const struct input *input;
        sources[i] = given.items[i];
        if (!sources[i].bytes.data) {
            if (!sources[i].name)
                return invalid(err, "a source needs a path or bytes");
            TRY(input_open(&request->arena, sources[i].name, &input, err));
            sources[i] = (offkit_source){input->name, input->bytes};
        }
        sources[i].name = sources[i].name ? sources[i].name : "memory";
    }
    request->sources = (offkit_sources){sources, given.count};
    return OFFKIT_OK;
}

offkit_status request_open(struct request *request, offkit_sources sources,
                           const offkit_compile_options *options, offkit_error *err)
{
    TRY(READ_OPTIONS(&request->options, options, err));
    TRY(READ_OPTIONS(&request->link, request->options.link, err));
    request->options.link = &request->link;
    request->link.size = sizeof request->link;
    if (!strchr("0123sz", request->link.optimization))
        return invalid(err, "the level of optimization must be 0, 1, 2, 3, s or z");
    if (request->options.product > OFFKIT_PRODUCT_DEVICE_LLVM)
        return invalid(err, "there is no product %d", request->options.product);
    TRY(read_sources(request, sources, err));
    return mlir_module_load(&request->mlir, err);
}

void request_free(struct request *request)
{
    arena_free(&request->arena);
}

offkit_status request_call(struct request *request, child_task *task, span *result,
                           offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer printed = {0};
    CLEANUP(buffer_free) struct buffer line = {0};
    const char *who = arena_printf(&request->arena, "%s: MLIR", request->sources.items[0].name);
    NEED(who);
    offkit_status status = child_call(&request->arena, who, task, request, result, &printed, err);
    /* A child's last words are in the error already. */
    if (status == OFFKIT_MALFORMED)
        return status;
    char *rest = arena_string(&request->arena, span_of(printed.data, printed.size));
    for (const char *text; request->link.log && (text = strsep(&rest, "\n")); line.size = 0) {
        append_printable(&line, text);
        if (*text)
            request->link.log(request->link.log_context, buffer_string(&line));
    }
    return status;
}
