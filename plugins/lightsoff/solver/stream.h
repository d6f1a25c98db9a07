/* Searches the solutions of a plain board whose quiet patterns are too large to keep. It chases
 * some of them side by side, a band of rows at a time, and feeds the bands to the transform. */
#pragma once

#include "chaser.h"
#include "walsh.h"

typedef struct stream {
    search_space space; /* its solutions are bitmaps */
    walsh *transform;
    chaser *plan; /* for the board's size */
    const bitmap *board;
    bool invert;
} stream;

/* The value for `space`. */
extern const search_space stream_space;
