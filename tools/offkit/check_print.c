#include "check_print.h"

#include "command.h"
#include "listing.h"
#include "support/text.h"
#include "table.h"

#include <string.h>

/* The rest is in the JSON. */
enum { MOST_GAPS = 5, MOST_NAMES = 10, MOST_FINDINGS = 20, LONGEST_NAME = 160 };

static enum style style_of(offkit_verdict verdict)
{
    switch (verdict) {
    case OFFKIT_VERDICT_NONE: return STYLE_DIM;
    case OFFKIT_VERDICT_PARTIAL:
    case OFFKIT_VERDICT_UNKNOWN: return STYLE_YELLOW;
    case OFFKIT_VERDICT_NO: return STYLE_RED;
    default: return STYLE_GREEN;
    }
}

static bool is_specialized(const offkit_answer *answer)
{
    return answer->verdict == OFFKIT_VERDICT_PARTIAL && answer->gaps[0].specialized;
}

static void print_name(struct buffer *out, const char *prefix, const char *name)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    char *demangled = offkit_demangle(name);
    const char *text = demangled ? demangled : name;
    buffer_printf(&line, "      %s%.*s%s", prefix, LONGEST_NAME, text,
                  strlen(text) > LONGEST_NAME ? ".." : "");
    append_printable(out, buffer_string(&line));
    buffer_puts(out, "\n");
    offkit_free(demangled);
}

static void print_gap(struct buffer *out, const offkit_gap *gap, size_t most)
{
    buffer_puts(out, "    ");
    append_count(out, gap->containers, "container");
    buffer_puts(out, gap->nearest ? " for " : "");
    append_printable(out, gap->targets);
    buffer_puts(out, ": ");
    append_printable(out, gap->reason);
    buffer_puts(out, "\n");
    size_t kernels = gap->kernels.count, count = kernels + gap->variables.count;
    for (size_t i = 0; i < MIN_OF(count, most); i++)
        print_name(out, i < kernels ? "" : "variable ",
                   i < kernels ? gap->kernels.items[i] : gap->variables.items[i - kernels]);
    if (count > most)
        buffer_printf(out, "      and %zu more\n", count - most);
}

/* Gaps that look intended get little room, and none beside a gap that does not. */
static void print_gaps(struct buffer *out, const offkit_answer *answer, bool is_brief)
{
    size_t most = is_brief && is_specialized(answer) ? 1 : MOST_GAPS, shown = 0;
    while (shown < MIN_OF(answer->gap_count, most) &&
           answer->gaps[shown].specialized == answer->gaps[0].specialized)
        shown++;
    for (size_t i = 0; i < shown; i++)
        print_gap(out, &answer->gaps[i], most == 1 ? 2 : MOST_NAMES / shown);
    if (shown < answer->gap_count) {
        buffer_puts(out, "    and ");
        append_count(out, answer->gap_count - shown, "other set");
        buffer_puts(out, " of targets; --json lists every kernel\n");
    }
}

static void print_answer(struct buffer *out, const offkit_answer *answer, bool is_brief)
{
    buffer_printf(out, "  %s: ", answer->device.gpu.name);
    append_styled(out, style_of(answer->verdict), offkit_verdict_name(answer->verdict));
    buffer_puts(out, is_specialized(answer) ? "*: " : ": ");
    append_printable(out, answer->reason);
    buffer_puts(out, "\n");
    if (answer->verdict == OFFKIT_VERDICT_PARTIAL)
        print_gaps(out, answer, is_brief);
}

/* Where a matrix has given the verdicts, a plain "native" needs no more words. */
static void print_details(struct buffer *out, const offkit_report *checked, bool after_matrix)
{
    bool has_heading = false;
    for (size_t i = 0; i < checked->answer_count; i++) {
        const offkit_answer *answer = &checked->answers[i];
        if (after_matrix && answer->verdict <= OFFKIT_VERDICT_NATIVE && !answer->condition)
            continue;
        if (!has_heading) {
            buffer_fill(out, '\n', after_matrix);
            append_styled(out, STYLE_BOLD, checked->path);
            buffer_puts(out, "\n");
        }
        has_heading = true;
        print_answer(out, answer, after_matrix);
    }
}

/* The GPUs from `first` on that fit side by side. Returns the next. */
static size_t print_matrix(struct buffer *out, const offkit_reports *reports,
                           offkit_devices devices, size_t first)
{
    enum { ROOM_FOR_FILE = 32, NARROWEST_CELL = 8, BETWEEN_CELLS = 2 };
    struct column columns[MOST_COLUMNS];
    size_t count = 0;
    for (size_t width = ROOM_FOR_FILE; first + count < devices.count; count++) {
        const char *name = devices.items[first + count].gpu.name;
        width += MAX_OF(strlen(name), (size_t)NARROWEST_CELL) + BETWEEN_CELLS;
        if (count + 1 == MOST_COLUMNS || (count && width > output_width()))
            break;
        columns[count] = (struct column){name};
    }
    columns[count] = (struct column){"FILE", COLUMN_NAME};
    struct table table = {columns, count + 1};
    FOR_EACH (checked, *reports) {
        if ((*checked)->skipped)
            continue;
        for (size_t i = first; i < first + count; i++)
            table_printf(&table, "%s%s", offkit_verdict_name((*checked)->answers[i].verdict),
                         is_specialized(&(*checked)->answers[i]) ? "*" : "");
        table_text(&table, (*checked)->path);
    }
    buffer_fill(out, '\n', first && table.cell_count);
    table_print(&table, out);
    return first + count;
}

static void print_left_out(struct buffer *out, const offkit_reports *reports)
{
    size_t skipped = 0;
    FOR_EACH (checked, *reports)
        skipped += (*checked)->skipped;
    if (reports->count && !reports->without_code && !skipped)
        return;
    bool has_rows = reports->count > skipped;
    buffer_printf(out, "%sNo %sdevice code in %zu %sfile%s", has_rows ? "\n" : "",
                  has_selector() ? "matching " : "", reports->without_code,
                  has_rows ? "other " : "", reports->without_code == 1 ? "" : "s");
    if (skipped)
        buffer_printf(out, ", and %zu for other systems that offkit cannot search", skipped);
    buffer_puts(out, ".\n");
}

void print_answers(struct buffer *out, const offkit_reports *reports, offkit_devices devices)
{
    bool has_matrix = reports->count > 1 || devices.count > 1, has_star = false;
    for (size_t first = 0; has_matrix && first < devices.count;)
        first = print_matrix(out, reports, devices, first);
    FOR_EACH (checked, *reports) {
        if (!(*checked)->skipped)
            print_details(out, *checked, has_matrix);
        for (size_t i = 0; i < (*checked)->answer_count; i++)
            has_star |= is_specialized(&(*checked)->answers[i]);
    }
    if (has_star)
        buffer_puts(
            out,
            "\n* This is usual in a library that picks its kernels by GPU, and harmless unless one of\n"
            "  those is launched here. To ask about one kernel, add --kernel NAME.\n");
    print_left_out(out, reports);
}

enum wholeness { BROKEN, UNREADABLE, WHOLE, WITHOUT_CODE };

static const struct {
    const char *word;
    enum style style;
} wholeness_shown[] = {
    [BROKEN] = {"broken", STYLE_RED},
    [UNREADABLE] = {"unknown", STYLE_YELLOW},
    [WHOLE] = {"whole", STYLE_GREEN},
    [WITHOUT_CODE] = {"none", STYLE_DIM},
};

static enum wholeness wholeness_of(const offkit_report *checked)
{
    return checked->finding_count   ? BROKEN
           : checked->problem_count ? UNREADABLE
           : checked->images        ? WHOLE
                                    : WITHOUT_CODE;
}

const char *wholeness_word(const offkit_report *checked)
{
    return wholeness_shown[wholeness_of(checked)].word;
}

static void print_coverage(struct buffer *out, const offkit_report *checked)
{
    append_count(out, checked->images, "image");
    if (checked->opaque_images)
        buffer_printf(out, " (%zu with symbols that offkit cannot list)", checked->opaque_images);
    if (checked->entries)
        buffer_printf(out, ", %zu entr%s", checked->entries, checked->entries == 1 ? "y" : "ies");
    if (checked->wrappers) {
        buffer_puts(out, ", ");
        append_count(out, checked->wrappers, "wrapper");
    }
}

static void print_wholeness(struct buffer *out, const offkit_report *checked)
{
    enum wholeness wholeness = wholeness_of(checked);
    append_styled(out, STYLE_BOLD, checked->path);
    buffer_puts(out, ": ");
    append_styled(out, wholeness_shown[wholeness].style, wholeness_shown[wholeness].word);
    buffer_puts(out, ": ");
    switch (wholeness) {
    case BROKEN: append_count(out, checked->finding_count, "finding"); break;
    case UNREADABLE: buffer_puts(out, "not all of its device code can be read"); break;
    case WHOLE: print_coverage(out, checked); break;
    case WITHOUT_CODE: buffer_puts(out, "no device images to check"); break;
    }
    buffer_puts(out, "\n");
}

void print_findings(struct buffer *out, const offkit_reports *reports)
{
    FOR_EACH (item, *reports) {
        const offkit_report *checked = *item;
        size_t shown = MIN_OF(checked->finding_count, (size_t)MOST_FINDINGS);
        if (!checked->skipped)
            print_wholeness(out, checked);
        for (size_t i = 0; i < shown; i++) {
            const offkit_finding *finding = &checked->findings[i];
            buffer_printf(out, "  %s: ", offkit_finding_kind_name(finding->kind));
            if (finding->member) {
                append_printable(out, finding->member);
                buffer_puts(out, ": ");
            }
            append_printable(out, finding->message);
            buffer_puts(out, "\n");
        }
        if (shown < checked->finding_count)
            buffer_printf(out, "  and %zu more; --json lists them all\n",
                          checked->finding_count - shown);
    }
    print_left_out(out, reports);
}
