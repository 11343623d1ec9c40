#include "diff.h"

#include "listing.h"

static void print_metadata(struct json *json, unsigned bits)
{
    json_open(json, "metadata", '[');
    for (unsigned bit = 1; bit <= bits; bit *= 2)
        if (bits & bit)
            json_string(json, NULL, offkit_metadata_name(bit));
    json_close(json, ']');
}

static void print_figures(struct json *json, const char *key, const offkit_figures *figures)
{
    if (!figures) {
        json_string(json, key, NULL);
        return;
    }
    json_open(json, key, '{');
    print_figure_json(json, "size", figures->size);
    print_figure_json(json, "registers", figures->registers);
    print_figure_json(json, "scalar_registers", figures->scalar_registers);
    print_figure_json(json, "spills", figures->spills);
    print_figure_json(json, "stack", figures->stack);
    print_figure_json(json, "shared", figures->shared);
    json_close(json, '}');
}

static void print_part(struct json *json, const offkit_part_change *part)
{
    char *demangled = offkit_demangle(part->name);
    json_open(json, NULL, '{');
    json_string(json, "change", offkit_change_name(part->change));
    json_string(json, "kind", offkit_part_kind_name(part->kind));
    json_string(json, "name", part->name);
    json_string(json, "demangled", demangled);
    json_bool(json, "in_callee", part->in_callee);
    print_figures(json, "before", part->change == OFFKIT_CHANGE_ADDED ? NULL : &part->before);
    print_figures(json, "after", part->change == OFFKIT_CHANGE_REMOVED ? NULL : &part->after);
    json_close(json, '}');
    offkit_free(demangled);
}

static void print_version(struct json *json, const char *key, const offkit_image_version *version)
{
    if (!version) {
        json_string(json, key, NULL);
        return;
    }
    json_open(json, key, '{');
    json_number(json, "index", version->index);
    json_string(json, "member", version->member);
    json_number(json, "size", version->size);
    json_number(json, "stored_size", version->stored_size);
    json_string(json, "compression",
                version->compression ? offkit_codec_name(version->compression) : NULL);
    json_close(json, '}');
}

static void print_image(struct json *json, const offkit_image_change *image)
{
    json_open(json, NULL, '{');
    json_string(json, "change", offkit_change_name(image->change));
    print_metadata(json, image->metadata);
    json_string(json, "kind", offkit_kind_name(image->kind));
    json_string(json, "target", image->target);
    print_version(json, "before", image->before);
    print_version(json, "after", image->after);
    json_open(json, "parts", '[');
    for (size_t i = 0; i < image->part_count; i++)
        print_part(json, &image->parts[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void print_file(struct json *json, const offkit_file_change *file)
{
    json_open(json, NULL, '{');
    json_string(json, "change", offkit_change_name(file->change));
    print_metadata(json, file->metadata);
    json_string(json, "before", file->before);
    json_string(json, "after", file->after);
    json_open(json, "images", '[');
    for (size_t i = 0; i < file->image_count; i++)
        print_image(json, &file->images[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void print_total(struct json *json, const char *key, size_t images, uint64_t size)
{
    json_open(json, key, '{');
    json_number(json, "images", images);
    json_number(json, "size", size);
    json_close(json, '}');
}

void print_difference_json(struct buffer *out, const offkit_difference *difference)
{
    struct json json = {out, .inline_depth = 6};
    json_open(&json, NULL, '{');
    json_number(&json, "version", 1);
    json_string(&json, "change", offkit_change_name(difference->change));
    print_total(&json, "before", difference->images_before, difference->size_before);
    print_total(&json, "after", difference->images_after, difference->size_after);
    json_open(&json, "files", '[');
    for (size_t i = 0; i < difference->file_count; i++)
        print_file(&json, &difference->files[i]);
    json_close(&json, ']');
    json_open(&json, "skipped", '[');
    for (size_t i = 0; i < difference->skipped_count; i++)
        json_string(&json, NULL, difference->skipped[i]);
    json_close(&json, ']');
    json_close(&json, '}');
}
