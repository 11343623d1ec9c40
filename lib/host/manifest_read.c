/* Rebuilding containers from a manifest. */
#include "host/manifest.h"

#include "base/json_read.h"
#include "base/names.h"
#include "base/output.h"
#include "base/parallel.h"
#include "container/bare.h"
#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"
#include "host/embed.h"
#include "support/text.h"
#include "target/target.h"

#include <stdlib.h>

/* Containers are built this many at a time, which bounds the memory and the mappings in use. */
enum { BATCH_SIZE = 64 };

/* One container on its way from JSON to bytes. */
struct rebuild {
    struct arena arena;
    const struct input *manifest;
    json_object *json;
    size_t index;
    bool is_alone;
    struct layout layout;
    uint64_t start_alignment;
    VEC(const offkit_image *) slots;
    struct rope rope;
};

static offkit_status decode_hex(struct arena *arena, const char *hex, span *bytes,
                                offkit_error *err)
{
    size_t size = strlen(hex) / 2;
    uint8_t *decoded = NEW(arena, uint8_t, size + 1);
    NEED(decoded);
    if (strspn(hex, "0123456789abcdefABCDEF") != 2 * size || hex[2 * size])
        return malformed(err, "expected pairs of hexadecimal digits");
    for (size_t i = 0; i < size; i++)
        decoded[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    *bytes = span_of(decoded, size);
    return OFFKIT_OK;
}

/* A string, or {"hex": "..."}. A NUL follows the bytes. */
static offkit_status read_bytes(struct arena *arena, json_object *json, span *bytes,
                                offkit_error *err)
{
    if (json_object_is_type(json, json_type_string)) {
        *bytes = span_of(json_object_get_string(json), (size_t)json_object_get_string_len(json));
        return OFFKIT_OK;
    }
    const char *hex = NULL;
    if (json_object_is_type(json, json_type_object))
        TRY(json_get_string(json, "hex", &hex, err));
    return hex ? decode_hex(arena, hex, bytes, err)
               : malformed(err, "expected a string or {\"hex\": ...}");
}

static offkit_status read_name(struct arena *arena, json_object *json, const char **name,
                               offkit_error *err)
{
    span bytes;
    TRY(read_bytes(arena, json, &bytes, err));
    *name = (const char *)bytes.data;
    return strlen(*name) == bytes.size ? OFFKIT_OK : malformed(err, "a name cannot hold a NUL");
}

static offkit_status read_codec(json_object *json, offkit_format format, offkit_codec *codec,
                                offkit_error *err)
{
    const char *name = "none";
    TRY(json_get_string(json, "compression", &name, err));
    TRY(offkit_codec_parse(name, codec, err));
    return layout_check_codec(format, *codec, err);
}

static offkit_status read_offload_label(struct arena *arena, json_object *json, struct image *image,
                                        offkit_error *err)
{
    json_object *metadata = NULL;
    uint64_t kind = offload_kind_number(image->api.kind, 0), flags = 0;
    uint64_t runtime = offload_runtime_number(image->api.runtime, 0);
    TRY(json_get_array(json, "metadata", &metadata, err));
    TRY(json_get_number(json, "image_kind", UINT16_MAX, &kind, err));
    TRY(json_get_number(json, "offload_kind", UINT16_MAX, &runtime, err));
    TRY(json_get_number(json, "flags", UINT32_MAX, &flags, err));
    if (!metadata)
        TRY(offload_own_metadata(arena, &image->api, &image->api.metadata,
                                 &image->api.metadata_count, err));
    offkit_pair *pairs = NEW(arena, offkit_pair, json_length(metadata));
    NEED(pairs);
    for (size_t i = 0; i < json_length(metadata); i++) {
        json_object *pair = json_object_array_get_idx(metadata, i);
        span value;
        if (!json_object_is_type(pair, json_type_array) || json_length(pair) != 2)
            return malformed(err, "each item of \"metadata\" must be [KEY, VALUE]");
        TRY_AT(read_name(arena, json_object_array_get_idx(pair, 0), &pairs[i].key, err),
               "metadata");
        TRY_AT(read_bytes(arena, json_object_array_get_idx(pair, 1), &value, err), "metadata");
        pairs[i].value = (const char *)value.data;
        pairs[i].value_size = value.size;
        image->api.metadata = pairs;
        image->api.metadata_count = i + 1;
    }
    image->kind_number = (uint16_t)kind;
    image->runtime_number = (uint16_t)runtime;
    image->flags = (uint32_t)flags;
    offload_apply_label(image);
    return OFFKIT_OK;
}

static offkit_status read_bundle_label(struct arena *arena, json_object *json, struct image *image,
                                       offkit_error *err)
{
    json_object *id = json_object_object_get(json, "id");
    if (!id)
        return image->is_placeholder ? malformed(err, "an entry with no \"file\" needs an \"id\"")
                                     : OFFKIT_OK;
    TRY_AT(read_name(arena, id, &image->id, err), "id");
    image->api.triple = NULL;
    return *image->id ? bundle_apply_label(arena, image, err) : malformed(err, "\"id\" is empty");
}

static offkit_status read_fatbin_label(struct arena *arena, json_object *json, struct image *image,
                                       const struct identity *identity, offkit_error *err)
{
    const char *hex = NULL, *arch = NULL;
    TRY(json_get_string(json, "header", &hex, err));
    TRY(json_get_string(json, "arch", &arch, err));
    if (hex)
        TRY_AT(decode_hex(arena, hex, &image->header, err), "header");
    if (hex && !fatbin_header_fits(image->header, identity))
        image->header = (span){0};
    else if (hex)
        TRY(fatbin_apply_label(arena, image, err));
    struct target target;
    if (arch && !same_text(arch, image->api.arch)) {
        if (!target_parse(arch, &target) || target.vendor != VENDOR_NVIDIA)
            return malformed(err, "\"arch\" must be like sm_90, not '%s'", arch);
        image->api.arch = arch;
    }
    return OFFKIT_OK;
}

/* A manifest may come from anyone, so it must not put other files of ours into the output. */
static offkit_status open_named(struct rebuild *rebuild, const char *path,
                                const struct input **input, offkit_error *err)
{
    const char *padded = arena_printf(&rebuild->arena, "/%s/", path);
    NEED(padded);
    if (path[0] == '/' || strstr(padded, "/../"))
        return invalid(err, "%s is outside the manifest's folder; copy it in", path);
    return input_open_beside(&rebuild->arena, rebuild->manifest, path, input, err);
}

static offkit_status load_image(struct rebuild *rebuild, const char *path, struct image **image,
                                struct identity *identity, offkit_error *err)
{
    struct arena *arena = &rebuild->arena;
    struct container *container = NEW(arena, struct container, 1);
    NEED(container);
    if (path)
        TRY(open_named(rebuild, path, &container->input, err));
    else
        NEED(container->input = input_of_memory(arena, rebuild->manifest->name, SPAN_LITERAL("")));
    container->api.file = container->input->name;
    container->bytes = container->input->bytes;
    TRY(identify_if_sound(container->bytes, identity, err));
    TRY(bare_adopt(arena, container, identity, err));
    *image = container->slots.items[0];
    (*image)->is_placeholder = !path;
    (*image)->label_format = rebuild->layout.format;
    return OFFKIT_OK;
}

static offkit_status read_image(struct rebuild *rebuild, json_object *json, offkit_error *err)
{
    static const char *const keys[][8] = {
        [OFFKIT_FORMAT_NONE] = {"file"},
        [OFFKIT_FORMAT_OFFLOAD] = {"file", "image_kind", "offload_kind", "flags", "metadata",
                                   "compression", "mislabelled"},
        [OFFKIT_FORMAT_BUNDLE] = {"file", "id", "mislabelled"},
        [OFFKIT_FORMAT_FATBIN] = {"file", "arch", "header", "compression", "mislabelled"},
    };
    offkit_format format = rebuild->layout.format;
    const char *path = NULL;
    bool is_mislabelled = false;
    struct image *image;
    struct identity identity;
    TRY(json_expect_keys(json, keys[format], err));
    TRY(json_get_string(json, "file", &path, err));
    TRY(json_get_bool(json, "mislabelled", &is_mislabelled, err));
    if (!path && format != OFFKIT_FORMAT_BUNDLE)
        return malformed(err, "\"file\" is missing");
    TRY(load_image(rebuild, path, &image, &identity, err));
    TRY(read_codec(json, format, &image->api.compression, err));
    if (format == OFFKIT_FORMAT_OFFLOAD)
        TRY(read_offload_label(&rebuild->arena, json, image, err));
    else if (format == OFFKIT_FORMAT_BUNDLE)
        TRY(read_bundle_label(&rebuild->arena, json, image, err));
    else if (format == OFFKIT_FORMAT_FATBIN)
        TRY(read_fatbin_label(&rebuild->arena, json, image, &identity, err));
    if (!is_mislabelled)
        TRY_AT(image_check_label(&image->api, &identity, err), "%s", path);
    NEED(PUSH(&rebuild->arena, &rebuild->slots, &image->api));
    return OFFKIT_OK;
}

static offkit_status read_layout(struct rebuild *rebuild, offkit_error *err)
{
    static const char *const keys[] = {"format",  "member", "section", "start_alignment",
                                       "version", "images", NULL};
    static const char *const bundle_keys[] = {"format",  "member", "section",     "start_alignment",
                                              "version", "images", "form",        "alignment",
                                              "comment", "host",   "compression", NULL};
    static const unsigned newest_version[] = {
        [OFFKIT_FORMAT_OFFLOAD] = 2, [OFFKIT_FORMAT_BUNDLE] = 3, [OFFKIT_FORMAT_FATBIN] = 1};
    struct layout *layout = &rebuild->layout;
    json_object *json = rebuild->json;
    const char *format = "", *form = form_names[FORM_BINARY];
    uint64_t version = 0;
    unsigned form_index;
    TRY(json_expect_keys(json, bundle_keys, err));
    TRY(json_get_string(json, "format", &format, err));
    TRY(offkit_format_parse(format, &layout->format, err));
    if (layout->format != OFFKIT_FORMAT_BUNDLE)
        TRY(json_expect_keys(json, keys, err));
    layout->alignment = HIP_ALIGNMENT;
    rebuild->start_alignment = layout->format == OFFKIT_FORMAT_BUNDLE ? HIP_ALIGNMENT : 8;
    TRY(json_get_number(json, "version", newest_version[layout->format], &version, err));
    TRY(json_get_number(json, "start_alignment", HIP_ALIGNMENT, &rebuild->start_alignment, err));
    TRY(json_get_number(json, "alignment", UINT32_MAX, &layout->alignment, err));
    TRY(json_get_string(json, "comment", &layout->text_comment, err));
    TRY(json_get_string(json, "form", &form, err));
    TRY(parse_name(form, "form", form_names, COUNT_OF(form_names), &form_index, err));
    layout->version = (unsigned)version;
    layout->form = (enum form)form_index;
    return read_codec(json, layout->format, &layout->compression.codec, err);
}

static offkit_status write_bundled_object(struct rebuild *rebuild, offkit_images slots,
                                          offkit_error *err)
{
    const char *path = NULL;
    const struct input *host;
    struct object object;
    TRY(json_get_string(rebuild->json, "host", &path, err));
    if (!path || rebuild->layout.compression.codec)
        return malformed(err, "a bundle in object form needs \"host\", and has no compression");
    TRY(open_named(rebuild, path, &host, err));
    TRY_AT(object_open(&rebuild->arena, host, host->bytes, &object, err), "%s", path);
    TRY(embed_bundle(&object, slots, true, err));
    return object_write(&object, &rebuild->rope, err);
}

static offkit_status build(struct rebuild *rebuild, offkit_error *err)
{
    const struct layout *layout = &rebuild->layout;
    json_object *images = NULL;
    TRY(read_layout(rebuild, err));
    TRY(json_get_array(rebuild->json, "images", &images, err));
    if (!json_length(images))
        return invalid(err, "has no images, and no runtime takes an empty container; remove it");
    bool is_bare = layout->format == OFFKIT_FORMAT_NONE;
    if ((is_bare && json_length(images) > 1) ||
        ((is_bare || layout->form != FORM_BINARY) && !rebuild->is_alone))
        return invalid(
            err,
            "a bare image, a text bundle or an object must be alone in its file; unpack one member's images, or remove the other containers");
    for (size_t i = 0; i < json_length(images); i++)
        TRY_AT(read_image(rebuild, json_object_array_get_idx(images, i), err), "image %zu", i);

    offkit_images slots = {rebuild->slots.items, rebuild->slots.count};
    if (layout->form == FORM_OBJECT)
        return write_bundled_object(rebuild, slots, err);
    if (!is_bare)
        return container_write(layout, slots, &rebuild->rope, err);
    rope_payload(&rebuild->rope, image_of(slots.items[0])->payload);
    return OFFKIT_OK;
}

static offkit_status build_task(void *batch, size_t index, unsigned worker, offkit_error *err)
{
    (void)worker;
    struct rebuild *rebuild = (struct rebuild *)batch + index;
    TRY_AT(build(rebuild, err), "%s: container %zu", rebuild->manifest->name, rebuild->index);
    return OFFKIT_OK;
}

static offkit_status write_batch(struct rebuild *batch, size_t count, unsigned jobs,
                                 struct output *out, offkit_error *err)
{
    TRY(parallel_for(jobs, count, build_task, batch, err));
    for (struct rebuild *rebuild = batch; rebuild < batch + count; rebuild++) {
        struct rope padded = {.arena = &rebuild->arena};
        rope_zeros(&padded, align_up(out->size, rebuild->start_alignment) - out->size);
        rope_append(&padded, &rebuild->rope);
        TRY(output_write(out, &padded, err));
    }
    return OFFKIT_OK;
}

static offkit_status read_containers(struct arena *arena, span text, json_object **containers,
                                     offkit_error *err)
{
    static const char *const keys[] = {"version", "containers", NULL};
    json_object *root;
    uint64_t version = 0;
    TRY(json_parse(arena, text, &root, err));
    TRY(json_get_number(root, "version", UINT32_MAX, &version, err));
    if (version > MANIFEST_VERSION)
        return failure(err, OFFKIT_UNSUPPORTED, "manifest version %" PRIu64 " needs a newer offkit",
                       version);
    TRY(json_expect_keys(root, keys, err));
    TRY(json_get_array(root, "containers", containers, err));
    return version && json_length(*containers)
               ? OFFKIT_OK
               : malformed(err, "a manifest needs a \"version\" and some \"containers\"");
}

offkit_status offkit_pack_manifest(const char *path, unsigned jobs, offkit_output *output,
                                   offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(output_discard) struct output out = {0};
    const struct input *manifest;
    json_object *containers = NULL;
    struct rebuild *batch = NEW(&arena, struct rebuild, BATCH_SIZE);
    NEED(batch);
    TRY(input_open(&arena, path, &manifest, err));
    TRY_AT(read_containers(&arena, manifest->bytes, &containers, err), "%s", path);
    TRY(input_check_unchanged(manifest, err));
    TRY(output_open(&out, output, err));

    size_t total = json_length(containers);
    for (size_t first = 0; first < total; first += BATCH_SIZE) {
        size_t count = MIN_OF(total - first, (size_t)BATCH_SIZE);
        for (size_t i = 0; i < count; i++)
            batch[i] = (struct rebuild){.manifest = manifest,
                                        .json = json_object_array_get_idx(containers, first + i),
                                        .index = first + i,
                                        .is_alone = total == 1,
                                        .layout.jobs = count == 1 ? jobs : 1,
                                        .rope.arena = &batch[i].arena};
        offkit_status status = write_batch(batch, count, jobs, &out, err);
        for (size_t i = 0; i < count; i++)
            arena_free(&batch[i].arena);
        TRY(status);
    }
    return output_commit(&out, err);
}
