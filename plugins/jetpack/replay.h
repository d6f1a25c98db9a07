/* Flies a claimed flight move by move, by the rules alone. It shares no logic with the pilot. */
#pragma once

#include "jetpack/claim.h"

/* The first thing that goes wrong. */
typedef struct {
    const char *place; /* of the operation in the answer's text, or NULL */
    char reason[200];
} fault;

/* Whether the flight is right. `dialect` gives the numbers their meaning. */
bool replay(const field *course, const claim *answer, format_id dialect, finish ending,
            fault *found);
