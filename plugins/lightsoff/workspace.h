/* The memory that a worker keeps from one job to the next, so that a job of a size that it has
 * seen allocates nothing. No job reads what an earlier one left there. */
#pragma once

#include "board_list.h"
#include "common/scratch.h"
#include "solver/solver.h"

typedef struct workspace {
    solver *solver;
    board_list boards;  /* the puzzle */
    board_list targets; /* of each light, if they differ */
    board_list
        claims;      /* the part of an answer that is being checked, or what the generator draws */
    scratch pattern; /* the rules' mask or matrix */
    scratch row;     /* a row of text without its separators */
    scratch presses; /* what the solver finds */
    scratch excess;  /* a board less its targets */
    scratch lights;  /* a board that presses are replayed on */
} workspace;
