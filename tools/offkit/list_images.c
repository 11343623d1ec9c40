#include "listing.h"

#include "table.h"

#include <string.h>

void append_count(struct buffer *out, uint64_t count, const char *noun)
{
    buffer_decimal(out, count);
    buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void print_images(struct buffer *out, offkit_images images)
{
    static const struct column columns[] = {
        {"#", COLUMN_NUMBER},
        {"FORMAT"},
        {"RUNTIME"},
        {"KIND"},
        {"TARGET"},
        {"SIZE", COLUMN_NUMBER},
        {"STORED", COLUMN_NUMBER},
        {"CODEC"},
        {"WHERE"},
    };
    struct table table = TABLE(columns, 2);
    FOR_EACH (item, images) {
        const offkit_image *image = *item;
        const offkit_container *container = image->container;
        table_number(&table, (int64_t)image->index);
        table_text(&table, offkit_format_name(container->format));
        table_text(&table, offkit_runtime_name(image->runtime));
        table_text(&table, offkit_kind_name(image->kind));
        table_text(&table, offkit_image_target(image));
        table_size(&table, image->size);
        table_text(&table, image->compression ? spell_size(image->stored_size).text : NULL);
        table_text(&table, image->compression ? offkit_codec_name(image->compression) : NULL);
        table_text(&table, container->member ? container->member : container->section);
    }
    table_print(&table, out);
}

void print_image_json(struct json *json, const offkit_image *image)
{
    const offkit_container *container = image->container;
    json_number(json, "index", image->index);
    json_string(json, "container", offkit_format_name(container->format));
    json_number(json, "container_index", container->index);
    json_string(json, "runtime", offkit_runtime_name(image->runtime));
    json_string(json, "kind", offkit_kind_name(image->kind));
    json_string(json, "triple", image->triple);
    json_string(json, "arch", image->arch);
    json_string(json, "member", container->member);
    json_string(json, "section", container->section);
    json_number(json, "offset", image->offset);
    json_number(json, "stored_size", image->stored_size);
    json_number(json, "size", image->size);
    json_string(json, "compression",
                image->compression ? offkit_codec_name(image->compression) : NULL);
    json_open(json, "metadata", '{');
    for (size_t i = 0; i < image->metadata_count; i++)
        json_text(json, image->metadata[i].key, image->metadata[i].value,
                  image->metadata[i].value_size);
    json_close(json, '}');
}
