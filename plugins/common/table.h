/* Cuts a text into rows. Its start tells how they are laid out:
 *
 *     lines      a row on each line, and perhaps Markdown's rule as the second
 *     divided    rows on one line, as in 11/10 or xx|x-|
 *     list       rows in brackets of any kind: [[1, 1], [1, 0]], ["11", "10"] or [1 1; 1 0] */
#pragma once

#include "common/alphabet.h"
#include "common/row.h"

typedef enum { LAYOUT_LINES, LAYOUT_DIVIDED, LAYOUT_LIST } layout;

/* Copy it to go over the rows again. */
typedef struct table {
    text source; /* after the rows that have been taken */
    layout layout;
    row_style style;   /* for its rows */
    size_t labels;     /* cells at the start of each row that are passed over */
    size_t least_size; /* an empty line with fewer cells is no row; 0: none is */
    bool dash_is_cell;
    bool is_past_rule; /* at the place where Markdown has one */

    size_t taken;                /* rows, so far */
    bool follows_gap;            /* an empty line was passed over just now */
    bool has_blanks, has_margin; /* one has held anything at all, or commas or semicolons */
    const char *end, *below;     /* of divided rows */
    char divider;
    char closer;   /* the bracket that ends a list, or 0 if its rows have none around them all */
    char row_kind; /* in a list: '[' if rows are in brackets, '"' if in quotes, or else ';' */
} table;

/* Starts at a text's position. Give the symbols that are known, and any decoration. */
void table_open(table *self, const text *source, const alphabet *symbols, const char *decoration);

/* Takes the next row, if *found. Otherwise *line is empty, and at the end of the rows. */
puzzled_outcome table_next(table *self, text_line *line, bool *found);

/* Opens a row behind its labels. */
void table_cut(const table *self, text_line line, cutter *cells);

/* Takes the next row and opens it. False at the end, and after any fault, which it keeps quiet. */
bool table_next_cut(table *self, text_line *line, cutter *cells);

/* The cells of the first row at a text's position, from its first filled one to its last. */
size_t table_width(const text *source, const alphabet *symbols);

/* Whether a list starts at a place. A ( or a { may be a symbol instead. */
bool table_opens_list(const char *at, const alphabet *symbols);

/* Whether a line could be the rule below the head of a Markdown table. */
bool table_is_rule(text_line line);
