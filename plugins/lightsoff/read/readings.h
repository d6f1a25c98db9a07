/* The three ways to read a text of rows, and the choice among them. A line of ones and zeros can
 * be a number or a row, so only the whole text can tell. */
#pragma once

#include "read/builder.h"

/* In order of preference. */
typedef enum reading {
    READING_CODECHEF, /* a count, and that many boards that each have a size line */
    READING_SIZED,    /* one or more boards that each have a size line */
    READING_BARE      /* one board */
} reading;

/* Boards in the builder's list. */
typedef struct board_range {
    reading reading;
    size_t place, count;
    symbols symbols; /* that they turned out to have */
    bool padded, was_one_row;
} board_range;

/* Reads the whole text in one way, without any message. */
puzzled_outcome readings_try(const builder *start, reading way, board_range *found);

/* Takes the first reading from `first` to `last` that fits, and warns if a later one fits too. If
 * none does, the text's first lines decide which one says what is wrong. */
puzzled_outcome readings_choose(const builder *start, reading first, reading last,
                                board_range *found);
