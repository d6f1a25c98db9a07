/* Headings: a first row or a first column that counts up, as pandas and spreadsheets write. */
#pragma once

#include "common/frame.h"

/* Whether the numbers are a heading: no, perhaps (they could be cells too), or yes. */
typedef enum { HEADING_NO, HEADING_PERHAPS, HEADING_YES } heading_verdict;

typedef struct headings {
    heading_verdict top;
    heading_verdict side[2]; /* if the first row is not a heading, and if it is */

    table below;          /* the first row */
    size_t left, columns; /* what that row would head */
    size_t labels[2];     /* the cells of a row up to and with the first column, as `side` */
} headings;

/* `names` is the line above the table, which may name its columns; or an empty one. */
headings headings_find(const table *rows, const alphabet *symbols, text_line names);

/* Takes them out of a frame of the whole table. False if the table cannot be read that way. */
bool headings_apply(const headings *self, bool top, bool side, frame *part);
