#pragma once

#include "jobs/scheduler.h"

/* Has the pools and their workers carry out the scheduler's decisions, until it has no more. Call
 * it after the pools have been tended. */
void dispatch(scheduler *deciding);
