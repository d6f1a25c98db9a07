/* Reads a grid as people and programs write one. docs/grids.md has the rules.
 *
 *     text.h      lines, places and errors
 *     title.h     sets aside what stands above the table
 *     table.h     cuts the rest into rows, and row.h cuts those into cells
 *     heading.h   finds a first row or column that counts up
 *     blanks.h    places a grid in a table whose empty cells may mean "off"
 *     survey.h    measures a table that is not plain
 *     frame.h     reads the part of the table that was chosen
 *
 * This file chooses. Nothing is kept in memory: each reading goes over the text again, and a clean
 * text needs only one. */
#pragma once

#include "common/frame.h"
#include "common/title.h"

/* The options that a refusal may tell the user to give. */
typedef enum { SIZE_OPTIONS_NONE, SIZE_OPTIONS_COLUMNS, SIZE_OPTIONS_ALL } size_options;

typedef struct grid_style {
    alphabet symbols;
    const char *decoration; /* as in row.h */
    size_t rows, columns;   /* or 0 for any */
    size_options options;
    const titles *above; /* that were skipped straight above the grid, or NULL */
} grid_style;

/* Reads the rest of a text as one grid. A reading that fails, or that found->is_ambiguous, may have
 * given the sink some cells. */
puzzled_outcome grid_read(const text *source, const grid_style *style, grid_sink *sink,
                          grid_facts *found);

/* Reads one of several grids, whose size is known. It has no headings and no empty cells. */
puzzled_outcome grid_read_next(const text *source, const grid_style *style, grid_sink *sink,
                               grid_facts *found);

/* The place of a cell in a text that grid_read has taken. NULL past the last, or at a deadline. */
const char *grid_find(const text *source, const grid_style *style, size_t index);

/* Warns of what the reading has skipped. */
void grid_warn(const text *source, const grid_style *style, const grid_facts *found);

/* Whether an outcome says nothing about the text, so that no other reading would do better. */
static inline bool grid_is_interrupted(puzzled_outcome outcome)
{
    return outcome == PUZZLED_OUT_OF_MEMORY || outcome == PUZZLED_STOPPED;
}
