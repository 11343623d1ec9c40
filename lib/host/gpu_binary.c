/* MLIR's gpu.binary: an operation that holds a `#gpu.object` for each target.
 *
 *     gpu.binary @kernels [#gpu.object<#nvvm.target<chip = "sm_80">, bin = "\7FELF...">, ...]
 *
 * The objects are escaped strings in text and table entries in bytecode, so no image lies at an
 * offset in the file. MLIR reads them out, and each operation's become a run of offload binaries in
 * memory, whose section is the operation's name. */
#include "host/file.h"

#include "module/mlir.h"

#include <ctype.h>

/* What follows any blanks and comments. */
static span first_token(span text)
{
    text = span_skip_byte_order_mark(text);
    while (isspace(load_u8(text, 0)) || span_starts_with(text, SPAN_LITERAL("//")))
        text = span_from(text, load_u8(text, 0) == '/' ? span_find(text, SPAN_LITERAL("\n")) : 1);
    return text;
}

/* An alias is "#name =" or "!name =". */
static bool begins_alias(span text)
{
    size_t at = 1;
    while (isalnum(load_u8(text, at)) || load_u8(text, at) == '_')
        at++;
    return (load_u8(text, 0) == '#' || load_u8(text, 0) == '!') && at > 1 &&
           load_u8(first_token(span_from(text, at)), 0) == '=';
}

bool holds_gpu_binary(span bytes)
{
    static const char *const openers[] = {
        "module {", "module @", "module attributes", "\"builtin.", "gpu.",
        "func.",    "llvm.",    "memref.",           "omp.",       "\"gpu."};
    /* Bytecode keeps a dialect's name apart from its operations'. */
    if (span_starts_with(bytes, SPAN_LITERAL("ML\xefR")))
        return span_find(bytes, SPAN_LITERAL("binary")) < bytes.size;
    span text = first_token(bytes);
    bool is_mlir = begins_alias(text);
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        is_mlir |= span_starts_with(text, span_of_string(openers[i]));
    return is_mlir && span_find(text, SPAN_LITERAL("gpu.binary")) < text.size;
}

static offkit_status open_object(struct arena *arena, const struct gpu_binary *binary,
                                 const struct gpu_object *object, offkit_file **file,
                                 offkit_error *err)
{
    const struct device *device = &object->device;
    offkit_open_options options = {sizeof options, binary->location, .as_image = true};
    offkit_kind kind = image_kind(object->bytes);
    /* These do not say what they are for. */
    if (device->triple && (kind == OFFKIT_KIND_BITCODE || kind == OFFKIT_KIND_UNKNOWN))
        NEED(options.label = arena_printf(arena, "triple=%s,arch=%s,kind=%s", device->triple,
                                          device->arch, offkit_runtime_name(device->vendor)));
    return offkit_open_memory(object->bytes, &options, file, err);
}

struct conversion {
    const struct mlir_module *mlir;
    offkit_source source;
};

/* Runs in a child, and gives each operation's name and containers. */
static offkit_status convert(const void *context, struct buffer *result, offkit_error *err)
{
    const struct conversion *conversion = context;
    struct arena arena = {0};
    struct outline *program;
    TRY(conversion->mlir->find_binaries(conversion->source, &program, err));
    FOR_EACH (binary, program->binaries) {
        VEC(const offkit_image *) images = {0};
        offkit_output packed = {0};
        if (binary->is_source)
            continue;
        FOR_EACH (object, binary->objects) {
            offkit_file *file;
            TRY(open_object(&arena, binary, object, &file, err));
            FOR_EACH (image, file->images)
                NEED(PUSH(&arena, &images, *image));
        }
        TRY(offkit_pack((offkit_images){images.items, images.count}, NULL, &packed, err));
        put_field(result, span_of_string(binary->name));
        put_field(result, span_of(packed.data, packed.size));
    }
    return OFFKIT_OK;
}

offkit_status search_gpu_binaries(struct search *search, offkit_error *err)
{
    struct arena *arena = search->reading.arena;
    const struct member *source = search->member;
    struct conversion conversion = {
        .source = {source->name ? source->name : source->input->name, source->bytes}};
    struct member *derived = NEW(arena, struct member, 1);
    NEED(derived);
    /* A module that is missing is no reason to pass over device code. */
    if (mlir_module_load(&conversion.mlir, err))
        return err->status = OFFKIT_UNSUPPORTED;
    TRY(child_call(arena, "MLIR", convert, &conversion, &derived->bytes, NULL, err));
    derived->name = source->name;
    NEED(derived->input = input_of_memory(arena, source->input->name, derived->bytes));
    NEED(PUSH(arena, &search->file->members, derived));
    search->member = derived;
    offkit_status status = OFFKIT_OK;
    for (span fields = derived->bytes; fields.size && !status;) {
        NEED(search->section = arena_printf(arena, "@%s", take_text(&fields)));
        status = search_region(search, take_field(&fields), err);
    }
    search->section = NULL;
    return status;
}
