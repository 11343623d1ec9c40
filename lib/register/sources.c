/* Checking that each image can be loaded, and by which runtime. */
#include "register/plan.h"

#include "container/bare.h"
#include "container/select.h"
#include "support/text.h"

static bool has_regions(const struct source *source)
{
    FOR_EACH (symbol, source->symbols) {
        if (starts_with((*symbol)->name, REGION_PREFIX))
            return true;
    }
    return false;
}

static offkit_runtime choose_runtime(const struct plan *plan, const struct source *source,
                                     const struct identity *identity)
{
    const struct image *image = &source->image;
    bool is_stated = image->label_format != OFFKIT_FORMAT_NONE && image->api.runtime;
    return plan->options.runtime ? plan->options.runtime
           : has_regions(source) ? OFFKIT_RUNTIME_OPENMP
           : is_stated           ? image->api.runtime
                                 : identity->runtime;
}

static offkit_status check_runtime(offkit_runtime runtime, offkit_kind kind, offkit_error *err)
{
    static const unsigned kinds[] = {
        [OFFKIT_RUNTIME_OPENMP] = 1 << OFFKIT_KIND_ELF | 1 << OFFKIT_KIND_CUBIN |
                                  1 << OFFKIT_KIND_AMDGPU | 1 << OFFKIT_KIND_SPIRV |
                                  1 << OFFKIT_KIND_BITCODE,
        [OFFKIT_RUNTIME_CUDA] = 1 << OFFKIT_KIND_CUBIN | 1 << OFFKIT_KIND_PTX,
        [OFFKIT_RUNTIME_HIP] = 1 << OFFKIT_KIND_AMDGPU | 1 << OFFKIT_KIND_SPIRV,
    };
    if (runtime == OFFKIT_RUNTIME_NONE || runtime >= COUNT_OF(kinds))
        return invalid(
            err, "offkit registers with openmp, cuda and hip, not %s; choose one with --runtime",
            offkit_runtime_name(runtime));
    if (kinds[runtime] & 1U << kind)
        return OFFKIT_OK;
    return invalid(err, "the %s runtime cannot load %s images; %s", offkit_runtime_name(runtime),
                   offkit_kind_name(kind),
                   kind == OFFKIT_KIND_PTX && runtime == OFFKIT_RUNTIME_OPENMP
                       ? "assemble it with ptxas"
                       : "leave out --runtime, or choose another");
}

static offkit_status check_host(const struct plan *plan, const struct identity *identity,
                                offkit_error *err)
{
    const char *host = plan->options.host;
    if (host && triple_contradicts(host, identity->triple))
        return invalid(
            err,
            "is for %s, and the CPU device of a %s host cannot load it; choose the host with --host",
            identity->triple, host);
    return OFFKIT_OK;
}

/* HIP and libomptarget compile SPIR-V when they load it, and libomptarget compiles the bitcode that
 * a device link has left for it. */
static bool is_compiled_at_load(const struct source *source, const struct identity *identity)
{
    return identity->kind == OFFKIT_KIND_SPIRV || (identity->kind == OFFKIT_KIND_BITCODE &&
                                                   image_metadata(source_image(source), "linked"));
}

static offkit_status check_linked(const struct source *source, const struct identity *identity,
                                  offkit_error *err)
{
    if (!identity->linked && !is_compiled_at_load(source, identity))
        return refuse_unlinked(identity->kind, err);
    if (!source->symbols.known)
        return invalid(err,
                       "its kernels and variables cannot be listed, so they cannot be registered");
    FOR_EACH (symbol, source->symbols) {
        if ((*symbol)->kind == OFFKIT_SYMBOL_UNDEFINED && !is_compiled_at_load(source, identity))
            return invalid(err,
                           "needs '%s', which it does not define; link it first with `offkit link`",
                           (*symbol)->name);
    }
    return OFFKIT_OK;
}

/* A label for another runtime, or one whose kind came from a file name, is not kept. Nor is a code
 * object's triple: compilers spell it in several ways, and only one suits every HIP. */
static offkit_status relabel(struct arena *arena, struct image *image, offkit_runtime runtime,
                             const struct identity *identity, offkit_error *err)
{
    struct target target;
    if (*identity->arch && (!image->api.arch || same_text(image->api.arch, "generic")))
        NEED(image->api.arch = arena_string(arena, span_of_string(identity->arch)));
    bool is_respelled =
        identity->kind == OFFKIT_KIND_AMDGPU && target_parse(image->api.arch, &target);
    if (image->api.runtime != runtime || is_respelled)
        image->id = NULL;
    if (image->label_format == OFFKIT_FORMAT_OFFLOAD)
        image->label_format = OFFKIT_FORMAT_NONE;
    image->api.runtime = runtime;
    image->api.kind = identity->kind;
    if (!image->api.triple || is_respelled)
        NEED(image->api.triple = arena_string(arena, span_of_string(identity->triple)));
    return OFFKIT_OK;
}

static offkit_status read_source(struct plan *plan, span bytes, struct source *source,
                                 offkit_error *err)
{
    struct identity identity;
    const offkit_image *image = source_image(source);
    TRY(image_identify(bytes, &identity, err));
    if (image->kind == OFFKIT_KIND_LTOIR)
        return refuse_unlinked(image->kind, err);
    if (identity.linked || is_compiled_at_load(source, &identity))
        TRY(image_symbols(plan->arena, bytes, &source->symbols, err));
    TRY(check_linked(source, &identity, err));
    const char *fault = amdgpu_load_fault(bytes);
    if (fault)
        return invalid(err, "%s", fault);
    TRY(image_check_label(image, &identity, err));
    offkit_runtime runtime = choose_runtime(plan, source, &identity);
    TRY(check_runtime(runtime, identity.kind, err));
    if (identity.kind == OFFKIT_KIND_ELF)
        TRY(check_host(plan, &identity, err));
    TRY(relabel(plan->arena, &source->image, runtime, &identity, err));
    source->bytes = bytes;
    source->abi_version = abi_version(&identity);
    if (runtime == OFFKIT_RUNTIME_OPENMP && span_starts_with(bytes, ELF_MAGIC))
        TRY(source_read_relocations(plan->arena, source, err));
    target_parse(image->arch, &source->target);
    plan->runtimes |= 1U << runtime;
    return OFFKIT_OK;
}

offkit_status plan_read_sources(struct plan *plan, offkit_images images, offkit_error *err)
{
    bool any_regions = false;
    CLEANUP(payload_reader_free) struct payload_reader reader = {0};
    TRY(images_flatten(plan->arena, images, &images, err));
    if (!images.count)
        return failure(err, OFFKIT_NO_MATCH, "there are no images to register");
    FOR_EACH (image, images) {
        struct source *source = NEW(plan->arena, struct source, 1);
        span bytes, kept;
        NEED(source && PUSH(plan->arena, &plan->sources, source));
        source->image = *image_of(*image);
        TRY(image_read(&reader, *image, &bytes, err));
        NEED(!reader.out.data || arena_adopt(plan->arena, &reader.out, &kept));
        TRY_IMAGE(read_source(plan, bytes, source, err), *image);
        any_regions |= has_regions(source);
    }
    if (plan->options.entries == OFFKIT_ENTRIES_DEFAULT)
        plan->options.entries = any_regions ? OFFKIT_ENTRIES_HOST : OFFKIT_ENTRIES_IMAGE;
    return OFFKIT_OK;
}
