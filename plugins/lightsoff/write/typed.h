#pragma once

#include "common/writer.h"
#include "puzzle.h"

/* Adds one Solution to an Answer, and gives its size. If that is more than `room`, nothing is
 * written. */
puzzled_outcome typed_write_solution(writer *out, const puzzle *task, const solution *found,
                                     size_t room, size_t *size);

/* Writes a Puzzle of one board without holes, under rules without a matrix. */
puzzled_outcome typed_write_puzzle(const puzzled_job *job, const puzzle *task);
