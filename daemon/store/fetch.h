/* A client's call for a stored job's reply. One that may wait is parked until its job ends or
 * saves work, or its time is up, and then asks the database again. */
#pragma once

#include "store/calls.h"

/* Returns OK if the reply will follow, or else the status with which to refuse the request. */
wire_status fetch_job(calls *into, const caller *from, const char *only_identity,
                      const wire_request *asked, error_text *why);

/* Answers the parked fetches for a result that this daemon has just recorded. */
void fetches_answer(calls *all, const outcome *recorded);

/* Has the parked fetches ask again: those for one job, or all of them. */
void fetches_wake(calls *all, int64_t row);
void fetches_wake_all(calls *all);
