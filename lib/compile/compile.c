/* offkit_compile() and offkit_list_regions(). */
#include "compile/build.h"

#include "base/output.h"
#include "compile/join.h"
#include "link/edit.h"

#include <stdlib.h>

static span bytes_of(offkit_output output)
{
    return span_of(output.data, output.size);
}

static offkit_status wrap_part(const struct build *build, const struct part *part, span *object,
                               offkit_error *err)
{
    offkit_output output = {0};
    offkit_wrap_options options = {
        sizeof options,
        part->binary ? build->vendor : OFFKIT_RUNTIME_OPENMP,
        build->program->host,
        .entries = part->binary ? OFFKIT_ENTRIES_LIST : OFFKIT_ENTRIES_HOST,
        .bindings = part->kernels.items,
        .binding_count = part->kernels.count,
        .prefix = part->binary ? part->binary->handle_prefix : NULL,
        .compression = build->request->link.compression,
        .jobs = build->request->link.jobs,
    };
    TRY(offkit_wrap(part_images(part), &options, &output, err));
    *object = bytes_of(output);
    return OFFKIT_OK;
}

static offkit_status embed_part(const struct part *part, span *host, offkit_error *err)
{
    offkit_output output = {0};
    offkit_file *file;
    TRY(offkit_open_memory(*host, NULL, &file, err));
    TRY(offkit_embed(file, part_images(part), NULL, &output, err));
    *host = bytes_of(output);
    return OFFKIT_OK;
}

/* As after `clang -r`. LLVM's linker wrapper would otherwise link the OpenMP images again, and look
 * for their entries in its own. */
static offkit_status seal(struct arena *arena, span *bytes, offkit_error *err)
{
    struct rope rope = {.arena = arena};
    offkit_output output = {0};
    struct object object;
    TRY(object_open(arena, NULL, *bytes, &object, err));
    object_make_relocatable(&object);
    TRY(object_seal(&object, err));
    TRY(object_write(&object, &rope, err));
    TRY(output_rope(&output, &rope, err));
    *bytes = bytes_of(output);
    return OFFKIT_OK;
}

static offkit_status make_object(struct build *build, span *object, offkit_error *err)
{
    span *objects = NEW(&build->arena, span, 1 + build->parts.count);
    size_t count = 1;
    bool is_fat = build->request->options.product == OFFKIT_PRODUCT_FAT;
    NEED(objects);
    TRY(build_all(build, err));
    objects[0] = build->host_object;
    FOR_EACH (part, build->parts) {
        if (!(*part)->binary && is_fat)
            TRY(embed_part(*part, &objects[0], err));
        else
            TRY(wrap_part(build, *part, &objects[count++], err));
    }
    *object = objects[0];
    if (count == 1)
        return OFFKIT_OK;
    TRY(join_objects(&build->arena, &build->request->link, build->program->host, objects, count,
                     object, err));
    return build->program->uses_openmp && !is_fat ? seal(&build->arena, object, err) : OFFKIT_OK;
}

static offkit_status check_alone(const struct build *build, size_t count, offkit_error *err)
{
    const char *name = build->request->sources.items[0].name;
    if (!count)
        return failure(err, OFFKIT_NO_MATCH, "%s: there is no such device code", name);
    if (count > 1)
        return invalid(
            err,
            "%s: this makes %zu pieces of device code; name one target, or keep them all "
            "with --save-temps",
            name, count);
    return OFFKIT_OK;
}

static offkit_status make_image(struct build *build, span *image, offkit_error *err)
{
    offkit_output output = {0};
    size_t count = 0;
    TRY(build_all(build, err));
    FOR_EACH (part, build->parts)
        count += (*part)->images.count;
    TRY(check_alone(build, count, err));
    TRY(offkit_image_write(build->parts.items[0]->images.items[0], &output, err));
    *image = bytes_of(output);
    return OFFKIT_OK;
}

static offkit_status make_text(struct build *build, bool of_device, enum stage stage, span *text,
                               offkit_error *err)
{
    struct side side = host_side(build);
    size_t count = 0;
    FOR_EACH (piece, build->pieces) {
        count += !piece->is_given;
        side = of_device && !piece->is_given ? piece->side : side;
    }
    if (of_device)
        TRY(check_alone(build, count, err));
    side.stage = stage;
    return build_side(&build->arena, build, side, text, err);
}

static offkit_status make_product(struct build *build, span *made, offkit_error *err)
{
    switch (build->request->options.product) {
    case OFFKIT_PRODUCT_IMAGE: return make_image(build, made, err);
    case OFFKIT_PRODUCT_HOST_MLIR: return make_text(build, false, STAGE_MLIR, made, err);
    case OFFKIT_PRODUCT_HOST_LLVM: return make_text(build, false, STAGE_LLVM, made, err);
    case OFFKIT_PRODUCT_DEVICE_MLIR: return make_text(build, true, STAGE_MLIR, made, err);
    case OFFKIT_PRODUCT_DEVICE_LLVM: return make_text(build, true, STAGE_LLVM, made, err);
    default: return make_object(build, made, err);
    }
}

static offkit_status compile_task(const void *request, struct buffer *result, offkit_error *err)
{
    struct build build;
    span made;
    TRY(build_plan(&build, request, err));
    TRY(make_product(&build, &made, err));
    buffer_append(result, made.data, made.size);
    return OFFKIT_OK;
}

offkit_status offkit_compile(offkit_sources sources, const offkit_compile_options *options,
                             offkit_output *output, offkit_error *err)
{
    CLEANUP(request_free) struct request request = {0};
    struct rope rope = {.arena = &request.arena};
    span made;
    TRY(request_open(&request, sources, options, err));
    TRY(request_call(&request, compile_task, &made, err));
    rope_add(&rope, made);
    return output_rope(output, &rope, err);
}

static offkit_status list_task(const void *context, struct buffer *result, offkit_error *err)
{
    const struct request *request = context;
    struct outline *program;
    TRY(request->mlir->load(request->sources, &request->options, &program, err));
    PUT_VALUE(result, program->regions.count);
    FOR_EACH (region, program->regions) {
        PUT_VALUE(result, region->parts);
        put_field(result, span_of_string(region->parts.parent));
        put_field(result, span_of_string(region->name));
        put_field(result, span_of_string(region->location));
    }
    return OFFKIT_OK;
}

offkit_status offkit_list_regions(offkit_sources sources, const offkit_compile_options *options,
                                  offkit_source_regions *regions, offkit_error *err)
{
    CLEANUP(request_free) struct request request = {0};
    span fields;
    size_t count;
    *regions = (offkit_source_regions){0};
    TRY(request_open(&request, sources, options, err));
    TRY(request_call(&request, list_task, &fields, err));
    TAKE_VALUE(&fields, count);
    /* The strings follow the array, in the same allocation. */
    offkit_source_region *items = malloc(count * sizeof *items + fields.size + 1);
    NEED(items);
    fields.data = memcpy(items + count, fields.data, fields.size);
    for (size_t i = 0; i < count; i++) {
        TAKE_VALUE(&fields, items[i].parts);
        items[i].parts.parent = take_text(&fields);
        items[i].name = take_text(&fields);
        items[i].location = take_text(&fields);
    }
    *regions = (offkit_source_regions){items, count};
    return OFFKIT_OK;
}
