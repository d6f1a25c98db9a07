#pragma once

#include "common/writer.h"
#include "puzzle.h"

/* The most bytes that a board of a puzzle, or its solution, can take. */
size_t json_size(const puzzle *task, const board *lights);

/* Writes the solution to the board at `index`. Several stand in a list, "solutions". */
void json_write_solution(writer *out, const puzzle *task, size_t index, const solution *found);

/* Writes a puzzle of one board without holes, under rules without a matrix. */
void json_write_puzzle(writer *out, const puzzle *task);
