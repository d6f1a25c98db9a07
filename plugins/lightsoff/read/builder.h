/* Builds boards in a list from the grids of a text, and holds them to the limits. A place is the
 * part of the text that an error would be about. */
#pragma once

#include "common/cpu.h"
#include "common/grid.h"
#include "read/notation.h"
#include "workspace.h"

/* A copy can try a reading. */
typedef struct builder {
    grid_sink sink;
    text text;
    grid_style style; /* with the size that the options give */
    bool variant;     /* the rules call for the lower limit */
    board_list *list;
    cpu_level level;

    grid_facts found; /* the last one */
    board shape;      /* with the rows so far */
    size_t place;     /* of that board in the list */
} builder;

/* Starts on a text, whose boards go to the end of a list. */
void builder_open(builder *self, const text *source, const notation *style, uint8_t states,
                  board_list *boards, workspace *memory);

/* Reads a board of this size, and moves the text past it. One that is alone is all the rest of the
 * text, and either side may then be 0, for any. */
puzzled_outcome builder_read(builder *self, uint64_t rows, uint64_t columns, const char *place,
                             bool is_alone);
