/* Deciding what to register: which images belong together, and which host address stands for each
 * of their symbols. Wrapping and in-process registration share the result. */
#pragma once

#include "base/map.h"
#include "register/entries.h"
#include "target/target.h"

#include <offkit/wrap.h>

/* With -rdc, nvcc renames a static symbol to this, a length, and that much of its file's ID. */
#define NVCC_STATIC_PREFIX "__nv_static_"

/* The stub's functions that an object exports, after its prefix, if it needs them. */
#define REGISTERED_FUNCTION "offkit_registered"
#define MANAGED_FUNCTION "offkit_managed"
#define MISFIT_ADVICE "libomptarget passes each argument as 8 bytes; give each parameter that size"

/* An image that a runtime can load. */
struct source {
    struct image image; /* a copy, labelled for that runtime */
    struct target target;
    span bytes;
    unsigned abi_version; /* of a cubin or a code object */
    offkit_symbols symbols;
    VEC(uint64_t) relocated; /* for OpenMP: the offsets that the loader changes, sorted */
};

typedef VEC(const struct source *) source_list;

/* A kernel or variable, and the images of its module that define it. */
struct member_symbol {
    const offkit_symbol *symbol;
    source_list definers;
    bool may_repeat;     /* a template or inline definition, which other units may have too */
    bool has_final_size; /* `symbol` is not from SPIR-V */
    bool misfits_openmp; /* libomptarget cannot pass the parameters that it has in some image */
};

/* A host symbol that the object defines. */
struct handle {
    const char *name;
    const struct member_symbol *subject;
    offkit_entry_kind kind;
    unsigned runtimes; /* bits */
    struct datum *datum;
};

struct planned_entry {
    const offkit_symbol *symbol;
    offkit_entry_kind kind;
    uint32_t flags;
    uint64_t data;
    struct handle *handle;   /* or */
    const char *host_symbol; /* the program's own; neither is set if the host's table gives it */
};

/* Images of which a device loads one: those of one translation unit. */
struct module {
    offkit_runtime runtime;
    source_list sources;
    VEC(struct member_symbol *) symbols;
    struct map symbol_index;
    size_t telling_count; /* of symbols that no other translation unit could have */
    VEC(struct planned_entry) entries;
};

struct plan {
    struct arena *arena;
    offkit_wrap_options options; /* with the defaults filled in */
    source_list sources;
    VEC(struct module *) modules;
    VEC(struct handle *) handles;
    unsigned runtimes; /* bits */
};

/* `plan->arena` and `plan->options` must be set. */
offkit_status plan_make(struct plan *plan, offkit_images images, offkit_error *err);

/* Its steps, in order. */
offkit_status plan_read_sources(struct plan *plan, offkit_images images, offkit_error *err);
offkit_status plan_group_modules(struct plan *plan, offkit_error *err);
offkit_status plan_choose_entries(struct plan *plan, offkit_error *err);
offkit_status plan_name_handles(struct plan *plan, offkit_error *err);

/* The last step, once the release is known: refuses images that it ignores, orders the rest, and
 * marks the kernels that it cannot launch. */
offkit_status plan_suit_libomptarget(struct plan *plan, offkit_error *err);

/* Fills in `relocated`, and refuses a CPU image that would not keep to its own symbols. */
offkit_status source_read_relocations(struct arena *arena, struct source *source,
                                      offkit_error *err);
/* Whether the loader changes these bytes of the image, as it does a pointer's initial value. */
bool source_relocates(const struct source *source, span part);
/* Whether each image of one list has one for the same target in the other. */
bool same_targets(source_list a, source_list b);
/* Sets the options' bindings from the JSON file that they name. */
offkit_status bindings_read(struct arena *arena, offkit_wrap_options *options, offkit_error *err);
/* The module that a symbol must be registered in so that every GPU which could run it does. It is
 * the symbol's own unless an image that lacks the symbol would be loaded in its place. */
offkit_status module_for_symbol(struct plan *plan, struct map *made, struct module *home,
                                const struct member_symbol *symbol, struct module **module,
                                offkit_error *err);
/* Whether an assembler takes the name as it is. */
bool is_plain_symbol(const char *name);
/* Appends the text as part of a C identifier. */
void append_identifier(struct buffer *out, const char *text);

static inline const offkit_image *source_image(const struct source *source)
{
    return &source->image.api;
}
