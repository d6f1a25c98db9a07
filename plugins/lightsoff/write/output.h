/* A job's output in any format: the solutions to a puzzle, or the puzzle itself. */
#pragma once

#include "common/writer.h"
#include "puzzle.h"

typedef struct output {
    writer writer;
    const puzzle *task;
    format format;
    size_t written; /* boards */
    size_t room;    /* the bytes that the job may still write */
    int top;        /* in svg, where the next board goes */
} output;

/* Settles the format. Refuses at once what that cannot hold, or what is sure to be too long. The
 * puzzle's cells are not needed yet. */
puzzled_outcome output_open(output *self, const puzzled_job *job, const puzzle *task);

bool output_shows_proofs(const output *self);

/* Where in the output the solver can put the next board's presses, or NULL. */
uint8_t *output_room(output *self);

puzzled_outcome output_solution(output *self, const board *lights, const solution *found);

/* Writes the puzzle's one board. With `size_line`, a grid has one even where it needs none. */
puzzled_outcome output_puzzle(output *self, bool size_line);

void output_close(output *self);
