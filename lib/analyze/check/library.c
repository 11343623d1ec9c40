/* Whether a static library's device code would link: for each target, whether some member defines
 * each symbol that a member needs. */
#include "analyze/check/whole.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "host/archive.h"
#include "image/linkage.h"
#include "image/reader.h"
#include "support/text.h"
#include "target/merge.h"

#include <dlfcn.h>

/* A member's image that awaits a link. */
struct code {
    const offkit_image *image;
    struct link_target target;
    span bytes;
    linkage_list symbols;
    struct map listed; /* the undefined symbols as its own reader has them, once `is_listed` */
    bool is_selected, is_opaque, is_listed, is_known;
};

struct library {
    struct check *check;
    VEC(struct code) codes;
    target_list targets;
    struct map allowed_names;
    VEC(const char *) allowed_globs;
    void *system_libraries[2];
};

static void close_libraries(struct library *library)
{
    for (size_t i = 0; i < COUNT_OF(library->system_libraries); i++)
        if (library->system_libraries[i])
            dlclose(library->system_libraries[i]);
}

static bool may_await_link(const offkit_image *image)
{
    const struct container *container = container_of(image);
    bool is_host_code = container->api.format == OFFKIT_FORMAT_NONE && image->triple &&
                        device_of(image->triple) == DEVICE_CPU;
    return image->triple && !is_host_code && !container->in_data &&
           !same_text(container->api.section, FATBIN_SECTION) &&
           !same_text(container->api.section, BUNDLE_SECTION);
}

/* Damage has been reported already. */
static offkit_status add_code(struct library *library, const offkit_image *image, bool is_selected,
                              offkit_error *err)
{
    struct arena *arena = &library->check->scratch;
    struct code code = {image, .is_selected = is_selected};
    struct identity identity = {0};
    offkit_status status = image_load(arena, image, &code.bytes, NULL);
    status = status ? status : image_identify(code.bytes, &identity, NULL);
    if (!status && identity.linked && identity.kind != OFFKIT_KIND_PTX)
        return OFFKIT_OK;
    status = status ? status : read_linkage(arena, code.bytes, &code.symbols, NULL);
    NEED(status != OFFKIT_NO_MEMORY);
    code.is_opaque =
        status || identity.kind == OFFKIT_KIND_UNKNOWN || identity.kind == OFFKIT_KIND_LTOIR;
    TRY(link_target_of(arena, image->triple, image->arch, &code.target, err));
    NEED(PUSH(arena, &library->codes, code));
    return is_selected ? targets_add(arena, &library->targets, code.target, err) : OFFKIT_OK;
}

/* Images that the selector leaves out still define their symbols. */
static offkit_status gather_codes(struct library *library, offkit_error *err)
{
    struct check *check = library->check;
    bool *is_selected = NEW(&check->scratch, bool, check->file->images.count + 1);
    NEED(is_selected);
    FOR_EACH (image, check->images)
        is_selected[(*image)->index] = true;
    FOR_EACH (image, check->file->images) {
        if (may_await_link(*image))
            TRY(add_code(library, *image, is_selected[(*image)->index], err));
    }
    return targets_merge(&check->scratch, &library->targets, err);
}

static offkit_status gather_allowed(struct library *library, offkit_error *err)
{
    struct arena *arena = &library->check->scratch;
    FOR_EACH (item, library->check->allowed)
        NEED(strpbrk(*item, "*?[")
                 ? PUSH(arena, &library->allowed_globs, *item)
                 : map_put(arena, &library->allowed_names, span_of_string(*item), 0));
    return OFFKIT_OK;
}

/* What a CPU's link takes from libc, libm and libgcc, going by this machine's. */
static bool system_provides(struct library *library, const char *name)
{
    static const char *const files[] = {"libm.so.6", "libgcc_s.so.1"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        void **handle = &library->system_libraries[i];
        *handle = *handle ? *handle : dlopen(files[i], RTLD_LAZY | RTLD_LOCAL);
        if (*handle && dlsym(*handle, name))
            return true;
    }
    return same_text(name, "_GLOBAL_OFFSET_TABLE_") || same_text(name, "__dso_handle");
}

/* What a device link brings unasked. */
static bool link_provides(struct library *library, enum device_kind device, const char *name)
{
    static const struct {
        unsigned devices;
        const char *prefix;
    } runtimes[] = {
        {~0U, "__kmpc_"},
        {~0U, "omp_"},
        {~0U, "ompx_"},
        {~0U, "__llvm_omp_"},
        {1U << DEVICE_NVPTX, "__nv_"},
        {1U << DEVICE_NVPTX, "__nvvm_"},
        {1U << DEVICE_AMDGPU, "__ocml_"},
        {1U << DEVICE_AMDGPU, "__ockl_"},
        {1U << DEVICE_AMDGPU, "__oclc_"},
    };
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i].devices & 1U << device && starts_with(name, runtimes[i].prefix))
            return true;
    return device == DEVICE_CPU ? system_provides(library, name)
                                : device == DEVICE_NVPTX && cuda_driver_provides(name);
}

static bool is_allowed(const struct library *library, const char *name, const char *spelled)
{
    FOR_EACH (glob, library->allowed_globs) {
        if (offkit_name_matches(*glob, name))
            return true;
    }
    return map_get(&library->allowed_names, span_of_string(name)) != MAP_MISSING ||
           map_get(&library->allowed_names, span_of_string(spelled)) != MAP_MISSING ||
           map_get(&library->allowed_names, span_of(spelled, strcspn(spelled, "("))) != MAP_MISSING;
}

/* Dynamic shared memory is declared and never defined, which a linker's table does not show. The
 * full listing costs more, so it is asked only to confirm a finding. */
static offkit_status confirm(struct arena *arena, struct code *code, span name, bool *is_undefined,
                             offkit_error *err)
{
    offkit_symbols symbols = {0};
    if (!code->is_listed) {
        NEED(image_symbols(arena, code->bytes, &symbols, NULL) != OFFKIT_NO_MEMORY);
        code->is_listed = true;
        code->is_known = symbols.known;
    }
    FOR_EACH (item, symbols)
        NEED((*item)->kind != OFFKIT_SYMBOL_UNDEFINED ||
             map_put(arena, &code->listed, span_of_string((*item)->name), 0));
    *is_undefined = !code->is_known || map_get(&code->listed, name) != MAP_MISSING;
    return OFFKIT_OK;
}

static offkit_status report_undefined(struct library *library, const struct link_target *target,
                                      struct code *code, span symbol, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *name = arena_string(&arena, symbol);
    NEED(name);
    if (link_provides(library, target->device, name))
        return OFFKIT_OK;
    const char *spelled = spell_symbol(&arena, name);
    NEED(spelled);
    bool is_undefined = !is_allowed(library, name, spelled);
    if (is_undefined)
        TRY(confirm(&library->check->scratch, code, symbol, &is_undefined, err));
    if (!is_undefined)
        return OFFKIT_OK;
    const char *message =
        arena_printf(&arena, "%.64s: no member defines '%s'", link_target_name(target), spelled);
    return add_finding(library->check,
                       (offkit_finding){OFFKIT_FINDING_UNDEFINED, message,
                                        code->image->container->member, (int64_t)code->image->index,
                                        name},
                       err);
}

/* A symbol's value in the map is the last member reported for it, so that a cubin and its PTX make
 * one finding. */
static offkit_status check_target(struct library *library, const struct link_target *target,
                                  offkit_error *err)
{
    enum { IS_DEFINED = 0 };
    CLEANUP(arena_free) struct arena arena = {0};
    struct map names = {0};
    FOR_EACH (code, library->codes) {
        if (!target_accepts(target, &code->target))
            continue;
        if (code->is_opaque)
            return OFFKIT_OK;
        FOR_EACH (symbol, code->symbols)
            NEED(!is_definition(symbol) || map_put(&arena, &names, symbol->name, IS_DEFINED));
    }
    FOR_EACH (code, library->codes) {
        size_t member = (size_t)code->image->container->member;
        if (!code->is_selected || !target_accepts(target, &code->target))
            continue;
        FOR_EACH (symbol, code->symbols) {
            size_t state = map_get(&names, symbol->name);
            if (symbol->binding != BINDING_NEEDED || state == IS_DEFINED || state == member)
                continue;
            NEED(map_put(&arena, &names, symbol->name, member));
            TRY(report_undefined(library, target, code, symbol->name, err));
        }
    }
    return OFFKIT_OK;
}

offkit_status check_library(struct check *check, offkit_error *err)
{
    CLEANUP(close_libraries) struct library library = {check};
    if (!archive_is(check->file->input->bytes) || check->report->problem_count)
        return OFFKIT_OK;
    TRY(gather_codes(&library, err));
    TRY(gather_allowed(&library, err));
    FOR_EACH (target, library.targets)
        TRY(check_target(&library, target, err));
    return OFFKIT_OK;
}
