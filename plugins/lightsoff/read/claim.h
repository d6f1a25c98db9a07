#pragma once

#include "board.h"

/* What an answer says about one board. It lives until the next one is read. */
typedef struct claim {
    bool impossible;
    board cells; /* the presses; if impossible, the proof, or a board whose cells are NULL */
    uint64_t steps;
} claim;
