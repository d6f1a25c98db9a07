/* The three ways to read a text of rows, and the choice among them. A line of ones and zeros can
 * be a number or a row, so only the whole text can tell. */
#pragma once

#include "read/builder.h"

/* In order of preference. */
typedef enum reading { READING_CODECHEF, READING_SIZED, READING_BARE } reading;

/* Boards in the builder's store. */
typedef struct shelf {
    reading reading;
    size_t place, count;
} shelf;

/* Reads the whole text in one way, without any message. */
puzzled_outcome readings_try(const builder *start, reading way, shelf *found);

/* Takes the first reading from `first` to `last` that fits, and warns if a later one fits too. If
 * none does, the reading that the text most resembles has the last word. */
puzzled_outcome readings_choose(const builder *start, reading first, reading last, shelf *found);
