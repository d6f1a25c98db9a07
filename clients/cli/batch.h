/* Runs jobs side by side and reports them in order, with progress on a terminal. The first Ctrl-C
 * cancels them, and the second ends the program. */
#pragma once

#include "report.h"
#include "session.h"

/* Returns the highest exit status of them all. */
exit_status batch_run(session *daemon, const subject *jobs, size_t count);
