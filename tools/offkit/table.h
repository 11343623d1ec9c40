/* Aligned tables that fit the terminal, or 100 columns when there is none. */
#pragma once

#include "support/buffer.h"

enum { MOST_COLUMNS = 12 };

struct column {
    const char *title;
    enum {
        COLUMN_TEXT,
        COLUMN_NUMBER, /* aligned to the right */
        /* Text that is not shortened when the output is for a program. It comes last. */
        COLUMN_NAME,
    } kind;
};

/* Fill it cell by cell, row after row. A column whose cells are all empty is left out. */
struct table {
    const struct column *columns;
    size_t column_count;
    unsigned indent;
    struct buffer cells; /* each ends with a NUL */
    size_t cell_count;
    size_t widths[MOST_COLUMNS];
};

#define TABLE(columns, indent) ((struct table){columns, COUNT_OF(columns), indent})

/* NULL is an empty cell. The text is made printable. */
void table_text(struct table *table, const char *text);
void table_printf(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* A negative number is an empty cell. */
void table_number(struct table *table, int64_t number);
void table_size(struct table *table, uint64_t bytes);
/* Appends the titles and rows to `out`, if there are rows, and releases the table. */
void table_print(struct table *table, struct buffer *out);

/* "812 B", "64.0 KiB". */
struct size_text {
    char text[16];
};
struct size_text spell_size(uint64_t bytes);

enum style { STYLE_BOLD = 1, STYLE_DIM = 2, STYLE_RED = 31, STYLE_GREEN = 32, STYLE_YELLOW = 33 };
/* Appends printable text, in that style if the output is a terminal and NO_COLOR is not set. */
void append_styled(struct buffer *out, enum style style, const char *text);
/* The columns that output may fill. */
size_t output_width(void);
/* Looks at standard output once, before any of the above is used. */
void terminal_init(void);
