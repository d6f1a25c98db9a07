#pragma once

#include "board_list.h"
#include "format.h"
#include "read/notation.h"
#include "rules.h"
#include "solver/solver.h"

/* What a job is about. It lives as long as the job. */
typedef struct puzzle {
    format format; /* that it came in */
    rules rules;
    notation style;
    size_t count;
    board first;     /* board_list_next leads to the others */
    bool as_bitmaps; /* it came as bitmaps, so a typed answer is bitmaps too */
    bool is_flat;    /* it came as one JSON list, so a JSON answer is one too */
    bool has_target; /* of its own, which leaves none to the option */
} puzzle;

/* What the solver says about one board. */
typedef struct solution {
    solver_result result;
    board cells; /* the presses or, if there are none and it was asked for, the proof */
} solution;

/* `cells` is what the solver has written for a board. */
static inline solution solution_of(const rules *game, const board *lights,
                                   const solver_result *result, const uint8_t *cells)
{
    board shape = result->status == SOLVER_SOLVED ? rules_buttons(game, lights) : *lights;
    return (solution){*result, {shape.rows, shape.columns, rules_are_plain(game, lights), cells}};
}
