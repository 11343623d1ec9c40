#include "host/manifest.h"

#include "container/bundle.h"
#include "support/json.h"
#include "support/text.h"

const char *const form_names[] = {"binary", "text", "object"};

/* JSON strings cannot hold arbitrary bytes. */
static void print_bytes(struct json *json, const char *key, span bytes)
{
    if (utf8_valid(bytes.data, bytes.size)) {
        json_text(json, key, bytes.data, bytes.size);
        return;
    }
    json_open(json, key, '{');
    json_hex(json, "hex", bytes.data, bytes.size);
    json_close(json, '}');
}

static void print_offload_label(struct json *json, const struct image *image)
{
    json_number(json, "image_kind", image->kind_number);
    json_number(json, "offload_kind", image->runtime_number);
    json_number(json, "flags", image->flags);
    json_open(json, "metadata", '[');
    for (size_t i = 0; i < image->api.metadata_count; i++) {
        const offkit_pair *pair = &image->api.metadata[i];
        json_open(json, NULL, '[');
        print_bytes(json, NULL, span_of_string(pair->key));
        print_bytes(json, NULL, span_of(pair->value, pair->value_size));
        json_close(json, ']');
    }
    json_close(json, ']');
}

/* `unpacked` is NULL for a placeholder. */
static void print_image(struct json *json, const struct image *image,
                        const struct unpacked *unpacked)
{
    offkit_format format = image->api.container->format;
    json_open(json, NULL, '{');
    json_string(json, "file", unpacked ? unpacked->file : NULL);
    if (format == OFFKIT_FORMAT_OFFLOAD)
        print_offload_label(json, image);
    if (format == OFFKIT_FORMAT_BUNDLE)
        print_bytes(json, "id", span_of_string(image->id));
    if (format == OFFKIT_FORMAT_FATBIN) {
        json_string(json, "arch", image->api.arch);
        json_hex(json, "header", image->header.data, image->header.size);
    }
    if (format != OFFKIT_FORMAT_BUNDLE && image->api.compression)
        json_string(json, "compression", offkit_codec_name(image->api.compression));
    if (unpacked && unpacked->is_mislabelled)
        json_bool(json, "mislabelled", true);
    json_close(json, '}');
}

/* The format's usual alignment, or less if the container's own offset had less. */
static uint64_t start_alignment(const struct container *container)
{
    uint64_t alignment = container->layout.format == OFFKIT_FORMAT_BUNDLE ? HIP_ALIGNMENT : 8;
    while (span_offset(container->region, container->bytes) % alignment)
        alignment /= 2;
    return alignment;
}

static void print_layout(struct json *json, const struct container *container,
                         const char *host_file)
{
    const struct layout *layout = &container->layout;
    json_string(json, "format", offkit_format_name(layout->format));
    if (container->api.member)
        json_string(json, "member", container->api.member);
    if (container->api.section)
        json_string(json, "section", container->api.section);
    json_number(json, "start_alignment", start_alignment(container));
    if (layout->version)
        json_number(json, "version", layout->version);
    if (layout->format != OFFKIT_FORMAT_BUNDLE)
        return;
    json_string(json, "form", form_names[layout->form]);
    if (layout->form == FORM_BINARY)
        json_number(json, "alignment", layout->alignment);
    else if (layout->form == FORM_TEXT)
        json_string(json, "comment", layout->text_comment);
    else
        json_string(json, "host", host_file);
    if (layout->compression.codec)
        json_string(json, "compression", offkit_codec_name(layout->compression.codec));
}

void manifest_print(struct buffer *out, offkit_images images, const struct unpacked *unpacked)
{
    struct json json = {.out = out, .inline_depth = 4};
    json_open(&json, NULL, '{');
    json_number(&json, "version", MANIFEST_VERSION);
    json_open(&json, "containers", '[');
    for (size_t next = 0; next < images.count;) {
        const struct container *container = container_of(images.items[next]);
        json_open(&json, NULL, '{');
        print_layout(&json, container, unpacked[next].host_file);
        json_open(&json, "images", '[');
        FOR_EACH (slot, container->slots) {
            if ((*slot)->is_placeholder)
                print_image(&json, *slot, NULL);
            else if (next < images.count && images.items[next] == &(*slot)->api)
                print_image(&json, *slot, &unpacked[next++]);
        }
        json_close(&json, ']');
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}
