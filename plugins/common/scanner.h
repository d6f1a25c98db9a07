/* The one tokenizer of grids: it turns text into rows of cells, whatever the notation.
 *
 * The start of the grid tells how its rows are laid out:
 *
 *     lines      a row on each line
 *     table      the same, with | between cells, and perhaps Markdown's rule as the second line
 *     divided    rows on one line, as in 11/10 or xx|x-|
 *     list       rows in brackets of any kind: [[1, 1], [1, 0]], ["11", "10"] or [1 1; 1 0]
 *
 * The start of each row tells how its cells are. Either they are symbols side by side, or one kind
 * of separator parts them. A separated cell may be quoted, and may be spelled as a program prints
 * it: True is the symbol 1, and so is 1.000e+00.
 *
 * The scanner knows no puzzle's symbols and no sizes. It drops nothing that could be a cell, so its
 * caller can refuse a wrong symbol or a short row at its place. */
#pragma once

#include <string.h>

#include "common/text.h"

typedef enum { LAYOUT_LINES, LAYOUT_TABLE, LAYOUT_DIVIDED, LAYOUT_LIST } layout;

typedef struct scanner {
    /* The caller may set these after scanner_begin. */
    size_t known_rows; /* if not 0, lines end after this many, and may have any padding */
    bool numbers;      /* cells are whole numbers of any length */

    text *source;
    layout layout;
    size_t rows;   /* taken so far */
    text_line row; /* the last of them; or, once they are over, an empty line at their end */

    const char *place; /* of the last cell; or, once a row is over, its end */
    uint32_t symbol;   /* of that cell, as in symbol.h */
    int number;        /* in place of the symbol, if cells are numbers */

    /* The rest is the scanner's own. */
    const char *line_end; /* of divided rows */
    char divider;
    char closer;   /* the bracket that ends a list, or 0 if its rows have none around them all */
    char row_kind; /* in a list: '[' if rows are in brackets, '"' if in quotes, or else ';' */
    size_t margin, first_gaps, gaps; /* tell where the first row and this one have empty cells */
    text_line first_row;             /* empty if the caller took it */
    bool has_stray_tabs;
    const char *at; /* in the row */
    size_t cells;
    bool separated;
    char separator; /* ',', ';', '|', ' ' for blanks alone, or 0 until there has been one */
} scanner;

/* Starts on the grid at the text's position, which moves on as rows are taken. */
void scanner_begin(scanner *self, text *source);

/* Goes on with a grid of lines, whose first `rows` the caller has taken by itself. */
static inline void scanner_resume(scanner *self, text *source, size_t rows)
{
    *self = (scanner){.source = source, .rows = rows};
}

/* Whether the caller may take the next lines by itself, if they hold nothing but cells. It then
 * adds them to `rows`. */
static inline bool scanner_allows_bare_lines(const scanner *self)
{
    return self->layout == LAYOUT_LINES && !self->margin && !self->first_gaps;
}

/* Takes the next row, if *found. */
puzzled_outcome scanner_next_row(scanner *self, bool *found);

/* Takes the row's next cell, if *found. */
puzzled_outcome scanner_next_cell(scanner *self, bool *found);

/* Whether the row is its own cells, if each of its bytes is a symbol. */
static inline bool scanner_may_be_bare(const scanner *self)
{
    return self->layout != LAYOUT_LIST || self->row_kind == '"';
}

/* The room that scanner_join needs beyond the cells. */
enum { SCANNER_SLACK = 8 };

/* The quick way to take a whole row whose cells are single bytes at even distances, as in 0,1,0 or
 * 0, 1, 0. Returns their number, and copies them to `joined` if that is at most `capacity`. Returns
 * 0 for any other row. The caller must make sure that each byte is a symbol. */
size_t scanner_join(const scanner *self, char *joined, size_t capacity);

/* Reads a cell that is spelled out, as True or 1.0 are. Returns its end, or NULL if it is none. */
const char *scanner_spelled_cell(const char *at, uint32_t *symbol);

/* Counts the cells that are left in the row, as far as they can be read. */
size_t scanner_count_cells(const scanner *self);

/* The cells in the first row at a text's position. */
size_t scanner_first_width(text source);

/* For the scanner's two halves, once a row's tabs differ from the first row's. Tells if they were
 * only typed unevenly, and so are no empty cells. */
bool scanner_forgives_tabs(scanner *self);

/* Whether a list starts at a place. */
static inline bool scanner_opens_list(const text *source, const char *at)
{
    return *at == '[' || (!source->has_bracket_cells &&
                          ((*at == '{' && strchr(at, '}')) || (*at == '(' && strchr(at, ')'))));
}

static inline bool scanner_is_opener(char c)
{
    return c == '[' || c == '{' || c == '(';
}
