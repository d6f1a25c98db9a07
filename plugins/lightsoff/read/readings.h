/* The ways to read a text of boards, and the choice among them. A line of ones and zeros can be a
 * number or a row, so only the whole text can tell. */
#pragma once

#include "read/builder.h"

typedef enum reading {
    READING_CODECHEF = 1, /* a count, and that many boards that each have a size line */
    READING_SIZED = 2,    /* one or more boards that each have a size line */
    READING_BARE = 4,     /* one board */
    READING_COUNTED = 8,  /* a count, and that many boards of the size that the options give */
} reading;

/* Boards in the builder's list. */
typedef struct board_range {
    reading reading;
    size_t place, count;
    grid_facts last; /* as it stood in the text */
} board_range;

/* Takes the one reading that fits, from a set of them, and refuses a puzzle that fits two. If none
 * does, the text's first lines decide which one says what is wrong. A board that is right but for
 * the size that the options give is left for the caller to refuse. */
puzzled_outcome readings_choose(const builder *start, unsigned ways, board_range *found);
