#pragma once

#include "puzzle.h"
#include "workspace.h"

/* Reads the option target into the rules of a puzzle whose boards have their size. It is one state
 * for all lights, or a board that is written in `style`. */
puzzled_outcome target_read(puzzle *task, const puzzled_job *job, const notation *style,
                            workspace *memory);

/* The state that "off", "on" or a digit names, or -1. */
int target_named(const char *name, uint8_t states);
