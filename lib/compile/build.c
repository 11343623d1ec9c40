/* Translating each side, and linking each part's images. */
#include "compile/build.h"

#include "base/map.h"
#include "base/parallel.h"
#include "image/image.h"
#include "support/text.h"

#include <offkit/symbols.h>
#include <stdio.h>

/* After MLIR or LLVM has failed on a side, puts the place into the error if it can be found. */
static offkit_status locate_failure(struct arena *arena, const struct build *build,
                                    const struct side *side, offkit_error *err)
{
    offkit_error located;
    span nothing;
    if (child_call(arena, "MLIR", build->request->mlir->blame, side, &nothing, NULL, &located) ==
        OFFKIT_UNSUPPORTED)
        *err = located;
    return err->status;
}

offkit_status build_side(struct arena *arena, const struct build *build, struct side side,
                         span *result, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer printed = {0};
    const struct request *request = build->request;
    const char *who = arena_printf(arena, "%s: MLIR", request->sources.items[0].name);
    NEED(who);
    offkit_status status =
        child_call(arena, who, request->mlir->translate, &side, result, &printed, err);
    /* LLVM only warns, and goes on with some other GPU. */
    if (side.device.arch && strstr(buffer_string(&printed), "is not a recognized processor"))
        return failure(err, OFFKIT_UNSUPPORTED, "%s: LLVM 22 cannot generate code for %s",
                       request->sources.items[0].name, side.device.arch);
    if (status == OFFKIT_MALFORMED)
        return locate_failure(arena, build, &side, err);
    fputs(buffer_string(&printed), stderr);
    return status;
}

struct side host_side(const struct build *build)
{
    return (struct side){
        SIDE_HOST, build->program, {.vendor = build->vendor}, .for_jit = build->request->for_jit};
}

static void log_line(void *context, const char *line)
{
    (void)context;
    fprintf(stderr, "%s\n", line);
}

static offkit_status link_code(const struct build *build, struct piece *piece, const char *name,
                               offkit_error *err)
{
    const struct request *request = build->request;
    const struct device *device = &piece->side.device;
    VEC(offkit_link_input) inputs = {0};
    offkit_link_options options = request->link;
    options.extra_archs = (offkit_strings){0};
    char level = options.optimization = optimization_for(&request->link, device->arch);
    /* The link's own pipeline is the second half of one. Only GPUs have libraries that need it. */
    if (!options.passes)
        NEED(options.passes =
                 device->arch
                     ? arena_printf(&piece->arena, "lto-pre-link<O%c>,lto<O%c>", level, level)
                     : arena_printf(&piece->arena, "default<O%c>", level));
    options.emit = OFFKIT_EMIT_OBJECT;
    options.relocatable = false;
    options.host = build->program->host;
    options.log = log_line;
    if (options.save_temps)
        NEED(options.save_temps = arena_printf(&piece->arena, "%s.%zu", options.save_temps,
                                               (size_t)(piece - build->pieces.items)));
    NEED(PUSH(&piece->arena, &inputs,
              (offkit_link_input){name, piece->code, OFFKIT_LINK_DEVICE, .arch = device->arch,
                                  .runtime = piece->part->binary ? build->vendor
                                                                 : OFFKIT_RUNTIME_OPENMP}));
    FOR_EACH (library, request->options.libraries)
        NEED((device->arch && library->role == OFFKIT_LINK_HOST && library->search) ||
             PUSH(&piece->arena, &inputs, *library));
    const char *fortran =
        build->program->is_fortran && !device->arch ? flang_runtime(&piece->arena) : NULL;
    NEED(!fortran || PUSH(&piece->arena, &inputs, (offkit_link_input){fortran}));
    const char *target = device->arch ? device->arch : device->triple;
    options.targets = (offkit_strings){&target, 1};
    offkit_status status = offkit_link_images((offkit_link_inputs){inputs.items, inputs.count},
                                              &options, &piece->images, err);
    if (status == OFFKIT_MALFORMED && !piece->is_given)
        return locate_failure(&piece->arena, build, &piece->side, err);
    if (status && device->arch && strstr(err->message, "undefined device symbol") &&
        strstr(err->message, "'__kmpc_"))
        return failure(err, OFFKIT_ABSENT,
                       "%s: linking for %s needs LLVM 22's OpenMP device runtime; give it with "
                       "--device-library libomptarget-%s.bc, or use --emit fat and link later",
                       name, device->arch,
                       device->vendor == OFFKIT_RUNTIME_HIP ? "amdgpu" : "nvptx");
    return status;
}

struct census {
    struct arena *arena;
    struct part *part;
    struct map positions;  /* in the part's kernels */
    VEC(size_t) last_seen; /* for each kernel, the last image that has it */
};

static offkit_status count_kernel(struct census *census, const char *name, size_t image,
                                  offkit_error *err)
{
    struct part *part = census->part;
    size_t *position = map_at(census->arena, &census->positions, span_of_string(name));
    NEED(position);
    if (*position == MAP_MISSING) {
        *position = part->kernels.count;
        NEED(PUSH(census->arena, &part->kernels, (offkit_binding){name}) &&
             PUSH(census->arena, &census->last_seen, 0));
    }
    census->last_seen.items[*position] = image;
    return OFFKIT_OK;
}

/* Lists the part's kernels, and ties those that are launched to the host code's handles. */
static offkit_status bind_kernels(void *context, size_t position, const offkit_image *image,
                                  offkit_bytes bytes, offkit_error *err)
{
    struct census *census = context;
    struct part *part = census->part;
    offkit_symbols *symbols;
    TRY(offkit_symbols_read(bytes, &symbols, err));
    FOR_EACH (symbol, *symbols) {
        if ((*symbol)->kind != OFFKIT_SYMBOL_KERNEL)
            continue;
        const char *name = arena_string(census->arena, span_of_string((*symbol)->name));
        NEED(name);
        TRY(count_kernel(census, name, position, err));
    }
    FOR_EACH (launch, part->binary->launched) {
        size_t index = map_get(&census->positions, span_of_string(launch->kernel));
        if (index == MAP_MISSING || census->last_seen.items[index] != position)
            return invalid(err, "the code for %s lacks the kernel '%s', which is launched at %s",
                           image->arch, launch->kernel, launch->location);
        part->kernels.items[index].symbol = launch->handle;
    }
    return OFFKIT_OK;
}

static offkit_status build_piece(const struct build *build, struct piece *piece, offkit_error *err)
{
    const struct request *request = build->request;
    const struct gpu_binary *binary = piece->part->binary;
    const struct device *device = &piece->side.device;
    offkit_open_options options = {sizeof options,
                                   binary ? binary->location : request->sources.items[0].name};
    if (!piece->is_given)
        TRY(build_side(&piece->arena, build, piece->side, &piece->code, err));
    bool is_linked_later = !binary && request->options.product == OFFKIT_PRODUCT_FAT;
    if (!is_linked_later && image_kind(piece->code) == OFFKIT_KIND_BITCODE)
        return link_code(build, piece, options.name, err);
    if (is_linked_later)
        NEED(options.label = arena_printf(&piece->arena, "kind=openmp,triple=%s,arch=%s",
                                          device->triple, device->arch ? device->arch : "generic"));
    return offkit_open_memory(piece->code, &options, &piece->images, err);
}

static offkit_status build_one(void *context, size_t index, unsigned worker, offkit_error *err)
{
    struct build *build = context;
    (void)worker;
    if (index)
        return build_piece(build, &build->pieces.items[index - 1], err);
    if (build->request->options.product == OFFKIT_PRODUCT_IMAGE)
        return OFFKIT_OK;
    return build_side(&build->arena, build, host_side(build), &build->host_object, err);
}

offkit_status build_all(struct build *build, offkit_error *err)
{
    TRY(parallel_for(build->request->link.jobs, 1 + build->pieces.count, build_one, build, err));
    FOR_EACH (piece, build->pieces) {
        offkit_images images = offkit_file_images(piece->images);
        FOR_EACH (image, images)
            NEED(PUSH(&build->arena, &piece->part->images, *image));
    }
    FOR_EACH (part, build->parts) {
        if ((*part)->binary)
            TRY(offkit_visit(part_images(*part), 1, bind_kernels,
                             &(struct census){&build->arena, *part}, err));
    }
    return OFFKIT_OK;
}
