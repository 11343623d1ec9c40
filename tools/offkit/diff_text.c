#include "diff.h"

#include "command.h"
#include "listing.h"
#include "support/text.h"
#include "table.h"

#include <inttypes.h>

/* Of an image that is added or removed. */
enum { MOST_PARTS = 10 };

static const enum style styles[] = {
    [OFFKIT_CHANGE_METADATA] = STYLE_DIM,
    [OFFKIT_CHANGE_CHANGED] = STYLE_YELLOW,
    [OFFKIT_CHANGE_ADDED] = STYLE_GREEN,
    [OFFKIT_CHANGE_REMOVED] = STYLE_RED,
};

static void append_metadata(struct buffer *out, unsigned bits)
{
    static const char *const phrases[] = {
        "compression",     "labels",
        "member names",    "build paths, debug information or layout",
        "order of images", "host code or container headers",
    };
    const char *separator = "";
    for (unsigned i = 0; i < COUNT_OF(phrases); i++) {
        if (bits >> i & 1) {
            buffer_printf(out, "%s%s", separator, phrases[i]);
            separator = "; ";
        }
    }
}

static void append_growth(struct buffer *out, uint64_t before, uint64_t after)
{
    buffer_puts(out, spell_size(before).text);
    if (before != after)
        buffer_printf(out, " -> %s (%c%s)", spell_size(after).text, after > before ? '+' : '-',
                      spell_size(after > before ? after - before : before - after).text);
}

static void add_figure(struct table *table, int64_t before, int64_t after, bool shows_zero)
{
    int64_t figure = MAX_OF(before, after);
    if (before != after && before != OFFKIT_UNKNOWN && after != OFFKIT_UNKNOWN)
        table_printf(table, "%" PRId64 " -> %" PRId64, before, after);
    else
        table_number(table, figure || shows_zero ? figure : OFFKIT_UNKNOWN);
}

static void add_part(struct table *table, const offkit_part_change *part)
{
    char *demangled = offkit_demangle(part->name);
    table_text(table, part->in_callee ? "callee changed" : offkit_change_name(part->change));
    table_text(table, offkit_part_kind_name(part->kind));
    add_figure(table, part->before.size, part->after.size, false);
    add_figure(table, part->before.registers, part->after.registers, true);
    add_figure(table, part->before.scalar_registers, part->after.scalar_registers, true);
    add_figure(table, part->before.spills, part->after.spills, false);
    add_figure(table, part->before.stack, part->after.stack, false);
    add_figure(table, part->before.shared, part->after.shared, false);
    table_text(table, demangled ? demangled : part->name);
    offkit_free(demangled);
}

static void print_parts(struct buffer *out, const offkit_image_change *image, bool in_full)
{
    static const struct column columns[] = {
        {"CHANGE"},
        {"WHAT"},
        {"BYTES", COLUMN_NUMBER},
        {"REGS", COLUMN_NUMBER},
        {"SGPRS", COLUMN_NUMBER},
        {"SPILLS", COLUMN_NUMBER},
        {"STACK", COLUMN_NUMBER},
        {"SHARED", COLUMN_NUMBER},
        {"NAME", COLUMN_NAME},
    };
    struct table table = TABLE(columns, 4);
    size_t shown = image->part_count;
    if (!in_full && image->change != OFFKIT_CHANGE_CHANGED)
        shown = MIN_OF(shown, (size_t)MOST_PARTS);
    for (size_t i = 0; i < shown; i++)
        add_part(&table, &image->parts[i]);
    table_print(&table, out);
    if (shown < image->part_count)
        buffer_printf(out, "    and %zu more; --all lists them\n", image->part_count - shown);
}

static void print_image(struct buffer *out, const offkit_image_change *image, bool in_full)
{
    const offkit_image_version *latest = image->after ? image->after : image->before;
    CLEANUP(buffer_free) struct buffer line = {0};
    buffer_printf(&line, " image %zu: %s%s%s", latest->index, offkit_kind_name(image->kind),
                  image->target ? " " : "", image->target ? image->target : "");
    if (latest->member)
        buffer_printf(&line, " in %s", latest->member);
    buffer_puts(&line, ", ");
    if (image->change == OFFKIT_CHANGE_METADATA)
        append_metadata(&line, image->metadata);
    else
        append_growth(&line, (image->before ? image->before : latest)->size, latest->size);
    buffer_puts(out, "  ");
    append_styled(out, styles[image->change], offkit_change_name(image->change));
    append_printable(out, buffer_string(&line));
    buffer_puts(out, "\n");
    print_parts(out, image, in_full);
}

static void print_file(struct buffer *out, const offkit_file_change *file, bool in_full)
{
    append_styled(out, STYLE_BOLD, file->before ? file->before : "(none)");
    buffer_puts(out, " -> ");
    append_styled(out, STYLE_BOLD, file->after ? file->after : "(none)");
    buffer_puts(out, "\n");
    for (size_t i = 0; i < file->image_count; i++)
        if (in_full || file->images[i].change != OFFKIT_CHANGE_METADATA)
            print_image(out, &file->images[i], in_full);
    if (file->metadata) {
        buffer_puts(out, "  metadata: ");
        append_metadata(out, file->metadata);
        buffer_puts(out, "\n");
    }
    buffer_puts(out, "\n");
    flush(out);
}

/* "Images: 2 changed, 1 added." */
static void print_tally(struct buffer *out, const char *title, const size_t *counts)
{
    const char *lead = title;
    for (offkit_change change = OFFKIT_CHANGE_CHANGED; change <= OFFKIT_CHANGE_REMOVED; change++) {
        if (counts[change]) {
            buffer_printf(out, "%s%zu %s", lead, counts[change], offkit_change_name(change));
            lead = ", ";
        }
    }
    buffer_puts(out, lead == title ? "" : ".");
}

static void print_tallies(struct buffer *out, const offkit_difference *difference)
{
    size_t images[OFFKIT_CHANGE_REMOVED + 1] = {0}, kernels[OFFKIT_CHANGE_REMOVED + 1] = {0};
    for (size_t i = 0; i < difference->file_count; i++) {
        for (size_t j = 0; j < difference->files[i].image_count; j++) {
            const offkit_image_change *image = &difference->files[i].images[j];
            images[image->change]++;
            for (size_t k = 0; k < image->part_count; k++)
                kernels[image->parts[k].change] += image->parts[k].kind == OFFKIT_PART_KERNEL;
        }
    }
    print_tally(out, " Images: ", images);
    print_tally(out, " Kernels: ", kernels);
}

void print_difference(struct buffer *out, const offkit_difference *difference, bool in_full)
{
    for (size_t i = 0; i < difference->file_count; i++)
        print_file(out, &difference->files[i], in_full);
    if (difference->change == OFFKIT_CHANGE_CHANGED) {
        buffer_puts(out, "The device code differs: ");
        append_growth(out, difference->size_before, difference->size_after);
        buffer_puts(out, ".");
        print_tallies(out, difference);
    } else if (!difference->images_after) {
        buffer_puts(out, "Neither side has device code.");
    } else {
        buffer_puts(out, "The device code is the same: ");
        append_count(out, difference->images_after, "image");
        buffer_puts(out, difference->change ? ". Only metadata differs." : ".");
    }
    buffer_puts(out, "\n");
}
