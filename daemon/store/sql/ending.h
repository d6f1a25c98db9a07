/* Takes jobs from their holders: ends them, or puts them back in the queue. Everything here needs a
 * transaction. */
#pragma once

#include "store/sql/session.h"

/* Records each outcome whose tenure still lasts. */
void record_outcomes(session *self, outcomes *all);

/* Takes all its jobs from a daemon, and returns their count. With `is_lost`, that counts against
 * the ones that had started. */
size_t release_jobs_of(session *self, int64_t daemon, bool is_lost);

/* Ends jobs that were killed, or lost too often, with their best answers if they have any. No
 * daemon holds them, and the transaction has locked their rows. */
void end_without_running(session *self, const row_list *jobs);
