/* The shape of a table, whatever its cells hold. Only a text that is not plain needs it. */
#pragma once

#include "common/table.h"

typedef struct survey {
    row_span down, across; /* where the filled cells are; across.size is of the shortest such row */
    size_t longest;        /* of all rows, with their empty cells */
    size_t widest, last, cells; /* from a row's first filled cell to its last; and their sum */
    bool differs;               /* the rows' filled cells are not all in the same columns */
    bool shows_blanks; /* an empty cell stands among a row's cells, or below another's first */
} survey;

/* All zero if the job must end before it is done. */
survey survey_table(table rows);
