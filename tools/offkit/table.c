#include "table.h"

#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, GAP = 2, NARROWEST = 12, ROOM_FOR_NAME = 24 };

static struct {
    size_t width;
    bool is_terminal, has_colour;
} terminal = {DEFAULT_WIDTH};

void terminal_init(void)
{
    struct winsize size;
    const char *no_colour = getenv("NO_COLOR");
    terminal.is_terminal = isatty(STDOUT_FILENO);
    terminal.has_colour =
        terminal.is_terminal && same_text(no_colour, "") && !same_text(getenv("TERM"), "dumb");
    if (terminal.is_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        terminal.width = size.ws_col;
}

size_t output_width(void)
{
    return terminal.width;
}

void append_styled(struct buffer *out, enum style style, const char *text)
{
    if (terminal.has_colour)
        buffer_printf(out, "\033[%dm", (int)style);
    append_printable(out, text);
    if (terminal.has_colour)
        buffer_puts(out, "\033[0m");
}

/* Without printf, which would be a tenth of the time that a large library takes to list. */
struct size_text spell_size(uint64_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    struct size_text size;
    struct buffer text = {(uint8_t *)size.text, .capacity = sizeof size.text};
    unsigned unit = 0;
    while (unit + 1 < COUNT_OF(units) && bytes >> 10 * unit >= 1024)
        unit++;
    uint64_t tenths = unit ? ((bytes >> (10 * unit - 10)) * 10 + 512) >> 10 : 10 * bytes;
    buffer_decimal(&text, tenths / 10);
    if (unit)
        buffer_append(&text, (char[]){'.', (char)('0' + tenths % 10)}, 2);
    buffer_append(&text, units[unit], strlen(units[unit]) + 1);
    return size;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t characters_in(const char *text, size_t size)
{
    size_t count = size;
    for (size_t i = 0; i < size; i++)
        count -= continues_character(text[i]);
    return count;
}

static void end_cell(struct table *table, size_t start)
{
    size_t *width = &table->widths[table->cell_count++ % table->column_count];
    if (table->cells.size - start > *width)
        *width = MAX_OF(*width, characters_in((const char *)table->cells.data + start,
                                              table->cells.size - start));
    buffer_fill(&table->cells, 0, 1);
}

void table_text(struct table *table, const char *text)
{
    size_t start = table->cells.size;
    if (text)
        append_printable(&table->cells, text);
    end_cell(table, start);
}

void table_printf(struct table *table, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    table_text(table, text);
}

void table_number(struct table *table, int64_t number)
{
    size_t start = table->cells.size;
    if (number >= 0)
        buffer_decimal(&table->cells, (uint64_t)number);
    end_cell(table, start);
}

void table_size(struct table *table, uint64_t bytes)
{
    table_text(table, spell_size(bytes).text);
}

static bool may_shorten(const struct column *column)
{
    return column->kind == COLUMN_TEXT || (column->kind == COLUMN_NAME && terminal.is_terminal);
}

/* Narrows the widest text columns until the table fits. */
static void fit(struct table *table)
{
    size_t total = table->indent;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        size_t *width = &table->widths[i];
        if (!*width)
            continue;
        *width = MIN_OF(MAX_OF(*width, strlen(column->title)), terminal.width);
        bool overflows = column->kind == COLUMN_NAME && !may_shorten(column);
        total += (total > table->indent ? GAP : 0) +
                 (overflows ? MIN_OF(*width, (size_t)ROOM_FOR_NAME) : *width);
    }
    for (; total > terminal.width; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++)
            if (may_shorten(&table->columns[i]) &&
                table->widths[i] > (widest ? *widest : NARROWEST))
                widest = &table->widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

/* Both ends of a name tell more than its middle. */
static void append_shortened(struct buffer *out, const char *text, size_t width)
{
    const char *head_end = text, *tail = text + strlen(text);
    for (size_t kept = 0; kept < (width - 1) / 2; kept += !continues_character(*head_end))
        head_end++;
    for (size_t kept = 0; kept < (width - 2) / 2; kept += !continues_character(*tail))
        tail--;
    buffer_append(out, text, (size_t)(head_end - text));
    buffer_puts(out, "..");
    buffer_puts(out, tail);
}

/* Blanks are owed rather than written, so that no line ends with any. */
static void append_cell(const struct table *table, size_t index, const char *text, size_t size,
                        size_t *owed, struct buffer *out)
{
    const struct column *column = &table->columns[index];
    size_t width = table->widths[index];
    if (!width)
        return;
    size_t length =
        column->kind == COLUMN_NAME && !may_shorten(column) ? size : characters_in(text, size);
    size_t spare = width > length ? width - length : 0;
    if (column->kind == COLUMN_NUMBER)
        *owed += spare;
    if (size) {
        buffer_fill(out, ' ', *owed);
        *owed = 0;
    }
    if (length > width && may_shorten(column))
        append_shortened(out, text, width);
    else
        buffer_append(out, text, size);
    *owed += GAP + (column->kind == COLUMN_NUMBER ? 0 : spare);
}

static void append_titles(const struct table *table, struct buffer *out)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    size_t owed = table->indent;
    for (size_t i = 0; i < table->column_count; i++)
        append_cell(table, i, table->columns[i].title, strlen(table->columns[i].title), &owed,
                    &line);
    append_styled(out, STYLE_DIM, buffer_string(&line));
    buffer_fill(out, '\n', 1);
}

void table_print(struct table *table, struct buffer *out)
{
    const char *cell = (const char *)table->cells.data;
    size_t rows = table->cells.failed ? 0 : table->cell_count / table->column_count;
    out->failed |= table->cells.failed;
    fit(table);
    if (rows)
        append_titles(table, out);
    for (size_t row = 0; row < rows; row++) {
        size_t owed = table->indent;
        for (size_t i = 0, size; i < table->column_count; i++, cell += size + 1)
            append_cell(table, i, cell, size = strlen(cell), &owed, out);
        buffer_fill(out, '\n', 1);
    }
    buffer_free(&table->cells);
}
