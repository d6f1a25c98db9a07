/* Leads goal=fewest through a puzzle's boards. The job may run for hours, so it publishes each
 * better answer, and saves and resumes checkpoints. */
#pragma once

#include "ledger.h"
#include "workspace.h"
#include "write/output.h"

/* Searches the boards, writes the answer to an open output, and returns the job's outcome. If there
 * are several, the ledger has a first solution or a verdict for each. */
puzzled_outcome fewest_solve(const puzzled_job *job, workspace *memory, solver_options options,
                             ledger *answers, output *out);
