/* The parts of a round, in the order in which session_run does them. Each has transactions of its
 * own, so that on a full disk, where nothing can be stored, results can still be fetched. */
#pragma once

#include "store/sql/session.h"

void report_and_tidy(session *self);  /* upkeep.c */
void store_new_jobs(session *self);   /* insert.c */
void kill_jobs(session *self);        /* select.c */
void record_and_claim(session *self); /* work.c */
void fetch_jobs(session *self);       /* select.c */
void list_jobs(session *self);        /* select.c */
void survey_lanes(session *self);     /* work.c */

/* These are in work.c, and need a transaction. */

/* Records each result unless its job has one, and gives back the jobs that have none. */
void record_outcomes(session *self, outcomes *all);

/* Takes all its jobs from a daemon, and returns their count. With `is_lost`, that counts against
 * the ones that had started. */
size_t release_jobs_of(session *self, int64_t daemon, bool is_lost);

outcome *outcome_of_kill(const ticket *of);
