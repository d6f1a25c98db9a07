/* What stands above and around a table: titles, a code fence, and a label on its first line, as in
 * "board = array([[".
 *
 * A title is a line that holds more than the table's own symbols, or numbers. But so does a damaged
 * row, and only the table's width can tell them apart. So titles_skip sets them aside, and
 * titles_find_doubt looks at them again once the table has been read. */
#pragma once

#include "common/alphabet.h"
#include "common/row.h"

/* All zero is none. */
typedef struct titles {
    text lines;           /* from the first of them up to the table */
    text_line last;       /* as it stands */
    const char *labelled; /* in the last, what follows its label if that could be a row */
    bool has_rule;        /* the last is the head of a Markdown table */
    alphabet symbols;     /* the table's, as far as its last rows show them */
} titles;

/* Moves a text to the start of its table. `is_other`, if not NULL, tells whether another kind of
 * input starts at a place. If every line looks like a title, none is skipped. */
puzzled_outcome titles_skip(titles *self, text *source, const alphabet *symbols,
                            const char *decoration, bool (*is_other)(const char *at));

/* The first title that could be a row of a table with this width and separator, or NULL. */
const char *titles_find_doubt(const titles *self, const alphabet *symbols, size_t width,
                              char separator);

/* Says which lines were skipped, if any. */
void titles_warn(const titles *self);
