/* Flies a claimed flight move by move, by the rules alone. It shares no logic with the pilot. */
#pragma once

#include "jetpack/claim.h"

/* The first thing that goes wrong. */
typedef struct {
    size_t operation; /* the latest, from 1; 0 before the first */
    size_t column; /* of the cell where it shows, from 1; 0 if the operation itself is at fault */
    int row;       /* of that cell, from 1 at the top */
    char reason[200];
} fault;

/* Whether the flight is right. `dialect` gives the numbers their meaning. */
bool replay(const field *course, const claim *answer, format_id dialect, finish ending,
            fault *found);
