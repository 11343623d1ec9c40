#include "listing.h"

#include "table.h"

#include <inttypes.h>

static void spell_clauses(struct buffer *out, uint64_t bits)
{
    for (uint32_t bit = 1; offkit_requires_name(bit); bit <<= 1)
        if (bits & bit)
            buffer_printf(out, "%s%s", out->size ? "," : "", offkit_requires_name(bit));
}

/* A region is shown by where it was written, and the clauses in place of a `requires` name. */
static void spell_subject(struct buffer *out, const offkit_entry *entry)
{
    const offkit_region *region = &entry->region;
    if (entry->kind == OFFKIT_ENTRY_REQUIRES) {
        spell_clauses(out, entry->data);
        return;
    }
    const char *name = region->parent ? region->parent : entry->name;
    char *demangled = offkit_demangle(name);
    buffer_puts(out, demangled ? demangled : name);
    offkit_free(demangled);
    if (region->count)
        buffer_printf(out, " #%" PRIu32, region->count);
}

void print_entries(struct buffer *out, const offkit_entries *entries)
{
    static const struct column columns[] = {
        {"RUNTIME"},
        {"KIND"},
        {"BYTES", COLUMN_NUMBER},
        {"HOST"},
        {"DEVICE:FILE"},
        {"LINE", COLUMN_NUMBER},
        {"MEMBER"},
        {"NAME", COLUMN_NAME},
    };
    struct table table = TABLE(columns, 2);
    FOR_EACH (item, *entries) {
        const offkit_entry *entry = *item;
        const offkit_region *region = &entry->region;
        CLEANUP(buffer_free) struct buffer subject = {0};
        table_text(&table, offkit_runtime_name(entry->runtime));
        table_text(&table, offkit_entry_kind_name(entry->kind));
        table_number(&table, entry->size ? (int64_t)entry->size : -1);
        if (entry->symbol || !entry->has_address)
            table_text(&table, entry->symbol);
        else
            table_printf(&table, "%#" PRIx64, entry->address);
        if (region->parent)
            table_printf(&table, "%" PRIx64 ":%" PRIx64, region->device_id, region->file_id);
        else
            table_text(&table, NULL);
        table_number(&table, region->parent ? (int64_t)region->line : -1);
        table_text(&table, entry->member);
        spell_subject(&subject, entry);
        table_text(&table, buffer_string(&subject));
    }
    table_print(&table, out);
}

static void print_region_json(struct json *json, const offkit_region *region)
{
    if (!region->parent) {
        json_string(json, "region", NULL);
        return;
    }
    json_open(json, "region", '{');
    json_number(json, "device_id", region->device_id);
    json_number(json, "file_id", region->file_id);
    json_string(json, "parent", region->parent);
    json_number(json, "line", region->line);
    json_number(json, "count", region->count);
    json_close(json, '}');
}

void print_entries_json(struct json *json, const offkit_entries *entries)
{
    json_open(json, "entries", '[');
    FOR_EACH (item, *entries) {
        const offkit_entry *entry = *item;
        json_open(json, NULL, '{');
        json_string(json, "name", entry->name);
        json_string(json, "kind", offkit_entry_kind_name(entry->kind));
        json_string(json, "runtime", offkit_runtime_name(entry->runtime));
        json_number(json, "size", entry->size);
        json_number(json, "flags", entry->flags);
        json_number(json, "data", entry->data);
        json_string(json, "symbol", entry->symbol);
        json_optional(json, "address", entry->has_address, entry->address);
        json_number(json, "layout", entry->version);
        json_string(json, "member", entry->member);
        json_string(json, "section", entry->section);
        print_region_json(json, &entry->region);
        json_close(json, '}');
    }
    json_close(json, ']');
}
