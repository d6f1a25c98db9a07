/* What the results of a puzzle's boards add up to, and what the client is told of that. */
#pragma once

#include <puzzled/plugin.h>

#include "puzzle.h"

/* Start with the first two fields, and the rest zero. */
typedef struct totals {
    const puzzled_job *job;
    size_t count; /* of all the boards */
    size_t done;
    uint64_t steps, lower_bound;
    size_t unproven; /* boards whose search ended short of a proof */
    size_t unsolvable, first_unsolvable;
} totals;

/* Counts the next board. */
void totals_add(totals *self, const solver_result *result);

/* Reports the search of the next board, as solver_options.progress gives it. */
void totals_report_search(const totals *self, double fraction, uint64_t best_steps,
                          uint64_t lower_bound);

/* Reports which board is next, for one in many. */
void totals_report_board(const totals *self);

/* Sets the facts about an answer to all the boards. */
void totals_describe(const totals *self, solver_goal asked);

/* The same for the last answer, with a warning if it is unproven. Returns the job's outcome. */
puzzled_outcome totals_conclude(const totals *self, solver_goal asked, const rules *game);

/* If the puzzle is one board, says how many solutions a solvable board of its kind has. */
void totals_describe_kernel(const totals *self, const solver_result *result);
