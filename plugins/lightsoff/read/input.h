#pragma once

#include "puzzle.h"
#include "workspace.h"

/* Reads a job's puzzle in any format, with the rules that it and the options give. */
puzzled_outcome input_read(puzzle *task, const puzzled_job *job, workspace *memory);
