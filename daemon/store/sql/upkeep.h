/* What a daemon does at each tick: it reports on its jobs, renews its lease, takes the jobs of
 * daemons that have lost theirs, and deletes old results. */
#pragma once

#include "store/sql/session.h"

void report_and_tidy(session *self);
