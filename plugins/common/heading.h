/* What stands above and around a grid: titles, a code fence, and a label on its first line, as in
 * "Input: 110" or "board = array([[".
 *
 * A title is a line with three different letters, a line of column names, or a label alone. But so
 * is a row with a word in it. Which of the two a line is depends on the grid's symbols, and those
 * may be known only once the grid has been read. So there are two steps: heading_skip sets titles
 * aside, and heading_audit then refuses any that could be one of that grid's rows. */
#pragma once

#include "common/text.h"

/* All zero is an empty one. */
typedef struct heading {
    text titles;     /* from the first of them up to the grid */
    const char *end; /* of the grid's text */
} heading;

static inline bool heading_is_empty(const heading *self)
{
    return self->titles.at == self->titles.end;
}

/* A quick test that most texts pass: their first line holds no word, or opens a nested list. */
bool heading_is_absent(const text *source);

/* What is known of a grid before it is read. Only `symbols` is required. */
typedef struct heading_clues {
    const uint32_t *symbols; /* what a cell may be, with 0 at the end */
    /* Whether another kind of input starts at a place, which ends the heading too. */
    bool (*is_other)(const char *at);
    uint32_t on, hole; /* as the user named them. Beside `on`, any one other symbol is a cell too */
} heading_clues;

/* Moves a text to the start of its grid, with one warning about any titles. If every line looks
 * like a title, none is skipped. */
puzzled_outcome heading_skip(heading *self, text *source, const heading_clues *clues);

/* Fails at the first title that could be a row of the grid, which is made of these symbols, or of
 * numbers if they are NULL. A grid that has as many rows as it should needs no audit, unless they
 * were one row in the text: a title could then be a whole grid too. */
puzzled_outcome heading_audit(const heading *self, const uint32_t *symbols);
