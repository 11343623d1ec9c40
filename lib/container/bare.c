#include "container/bare.h"

#include "container/bundle.h"
#include "container/offload.h"
#include "support/text.h"
#include "target/target.h"

#include <stdlib.h>
#include <strings.h>

typedef VEC(offkit_pair) pair_list;

offkit_status bare_adopt(struct arena *arena, struct container *container,
                         const struct identity *identity, offkit_error *err)
{
    struct image *image =
        container_add(arena, container, payload_plain(container->input, container->bytes));
    NEED(image);
    image->api.kind = identity->kind;
    image->api.runtime = identity->runtime;
    NEED(!*identity->triple ||
         (image->api.triple = arena_string(arena, span_of_string(identity->triple))));
    NEED(!*identity->arch ||
         (image->api.arch = arena_string(arena, span_of_string(identity->arch))));
    return container_finish(arena, container, err);
}

/* HIP passes over a label that sets a mode which the processor does not have. */
static const char *impossible_setting(const char *arch, const struct identity *identity)
{
    struct target label;
    target_parse(arch, &label);
    if (label.xnack && identity->lacks_xnack)
        return "xnack";
    return label.sramecc && identity->lacks_sramecc ? "sramecc" : NULL;
}

/* A triple that names a processor or a family must cover the image's own. */
static bool subarch_contradicts(const char *triple, const char *arch)
{
    struct target named, actual;
    return target_parse(triple, &named) && target_parse(arch, &actual) &&
           !target_rank(&actual, OFFKIT_KIND_AMDGPU, &named);
}

offkit_status image_check_label(const offkit_image *image, const struct identity *identity,
                                offkit_error *err)
{
    if (triple_contradicts(image->triple, identity->triple))
        return invalid(err, "labelled %s, but the image is for %s", image->triple,
                       identity->triple);
    if (subarch_contradicts(image->triple, identity->arch))
        return invalid(err, "labelled %s, but the image is for %s", image->triple, identity->arch);
    if (image_contradicts_arch(identity, image->arch))
        return invalid(err, "labelled %s, but the image is for %s", image->arch, identity->arch);
    const char *setting = impossible_setting(image->arch, identity);
    if (setting)
        return invalid(err, "labelled %s, but %s has no %s setting", image->arch, identity->arch,
                       setting);
    return OFFKIT_OK;
}

static offkit_pair *find_pair(const pair_list *pairs, const char *key)
{
    FOR_EACH (pair, *pairs) {
        if (strcmp(pair->key, key) == 0)
            return pair;
    }
    return NULL;
}

/* A repeated key joins its values with commas, since a value cannot hold one otherwise. */
static bool add_pair(struct arena *arena, pair_list *pairs, const char *key, const char *value)
{
    offkit_pair *earlier = find_pair(pairs, key);
    if (!earlier)
        return PUSH(arena, pairs, (offkit_pair){key, value, strlen(value)});
    earlier->value = arena_printf(arena, "%s,%s", earlier->value, value);
    earlier->value_size += 1 + strlen(value);
    return earlier->value != NULL;
}

static offkit_status split_label(struct arena *arena, const char *label, pair_list *pairs,
                                 offkit_error *err)
{
    char *rest = arena_string(arena, span_of_string(label));
    NEED(rest);
    for (char *value; (value = strsep(&rest, ","));) {
        const char *key = strsep(&value, "=");
        if (!value && *key)
            return invalid(err, "'%s' in the label is not KEY=VALUE", key);
        NEED(!value || add_pair(arena, pairs, key, value));
    }
    return OFFKIT_OK;
}

/* LLVM stores pairs in the order of a hash table. These are the keys that its tools pass. */
static offkit_status order_pairs(struct arena *arena, const pair_list *given, pair_list *ordered,
                                 offkit_error *err)
{
    static const char *const first[] = {"feature", "arch", "triple"};
    for (size_t i = 0; i < COUNT_OF(first); i++) {
        const offkit_pair *pair = find_pair(given, first[i]);
        NEED(!pair || PUSH(arena, ordered, *pair));
    }
    FOR_EACH (pair, *given) {
        if (!find_pair(ordered, pair->key) && !same_text(pair->key, "file") &&
            !same_text(pair->key, "kind"))
            NEED(PUSH(arena, ordered, *pair));
    }
    return OFFKIT_OK;
}

/* "SM90" or "9.0" would mean nothing to the tools that read the label. */
static offkit_status respell_arch(struct arena *arena, offkit_pair *arch, offkit_error *err)
{
    struct target target;
    if (!arch || !target_parse(arch->value, &target))
        return OFFKIT_OK;
    offkit_gpu spelled = target_name(&target);
    size_t processor = strcspn(spelled.name, ":");
    if (strncmp(arch->value, spelled.name, processor) != 0) {
        NEED(arch->value = arena_string(arena, span_of_string(spelled.name)));
        arch->value_size = strlen(arch->value);
    }
    return OFFKIT_OK;
}

offkit_status bare_label(struct arena *arena, struct image *image, const struct identity *identity,
                         const char *label, offkit_error *err)
{
    offkit_image *api = &image->api;
    const char *own_arch = api->arch;
    pair_list given = {0}, ordered = {0};
    TRY(split_label(arena, label, &given, err));
    offkit_runtime runtime = OFFKIT_RUNTIME_NONE;
    if (!find_pair(&given, "triple")) {
        if (!api->triple && api->kind != OFFKIT_KIND_FATBIN && api->kind != OFFKIT_KIND_BUNDLE)
            return invalid(err, "does not say what it is for; add triple=TRIPLE to its label");
        NEED(!api->triple || add_pair(arena, &given, "triple", api->triple));
        NEED(!own_arch || find_pair(&given, "arch") || add_pair(arena, &given, "arch", own_arch));
        runtime = api->runtime;
    }
    const offkit_pair *kind = find_pair(&given, "kind");
    bool is_host = kind && strcasecmp(kind->value, "host") == 0;
    if (kind)
        TRY(offkit_runtime_parse(is_host || !*kind->value ? "none" : kind->value, &runtime, err));
    if (own_arch)
        TRY(respell_arch(arena, find_pair(&given, "arch"), err));
    TRY(order_pairs(arena, &given, &ordered, err));

    image->label_format = OFFKIT_FORMAT_OFFLOAD;
    image->kind_number = offload_kind_number_by_name(api->container->file, api->kind);
    image->runtime_number = offload_runtime_number(runtime, DEFAULT_LLVM);
    api->metadata = ordered.items;
    api->metadata_count = ordered.count;
    offload_apply_label(image);
    api->arch = api->arch ? api->arch : own_arch;
    image->id = image_metadata(api, "id");
    if (is_host && api->triple && !image->id)
        NEED(image->id = bundle_make_id(arena, "host", api->triple, NULL));
    return image_check_label(api, identity, err);
}
