#pragma once

#include <puzzled/plugin.h>

/* Returns a step's outcome from the calling function, unless it is PUZZLED_OK. The step has
 * already told the host why. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        puzzled_outcome outcome_of_step = (step);                                                  \
        if (outcome_of_step != PUZZLED_OK)                                                         \
            return outcome_of_step;                                                                \
    } while (0)
