/* The store's tables. They are a stored format. Times are in milliseconds, on the database's clock.
 *
 * - puzzled_store: the schema's version, and the id with which every ticket begins.
 * - puzzled_jobs: a job, until its result expires. It has a packed Request until it ends, and a
 *   packed Reply from then on. `digest` tells a resend from another job.
 * - puzzled_queue: a job that has not ended. `holder` is the daemon that has it, or 0. `claims` is
 *   its fence (see `tenure` in round.h). `losses` counts the runs in a row that were cut off from
 *   outside, and `killed` the kills that have named it.
 * - puzzled_finished: what is listed of a job that has ended.
 * - puzzled_saved: pieces of best answers, checkpoints and logs (see saved.h).
 * - puzzled_daemons: one run of a daemon, with its lease and its part of the store's totals.
 *
 * To add a column, append a migration in schema.c. Write it in insert.c if it comes with the
 * request, or in upkeep.c if it changes as the job runs. To list it, add it in rows.h. Then freeze
 * a store of each engine in tests/compat. */
#pragma once

#include "store/sql/database.h"
#include "store/ticket.h"

/* Makes the tables or brings them up to this release's version, and reads the store's id. It
 * writes nothing to a store of a later version. */
bool schema_open(database *db, char id[STORE_ID_SIZE], error_text *why);

/* Whether something has since changed the version, such as a later release on the same database. */
bool schema_has_changed(database *db);
