/* Carries out a round, part by part. Each part has transactions of its own, so that on a full disk,
 * where nothing can be stored, results can still be fetched. */
#pragma once

#include "store/sql/session.h"

void agenda_run(session *own, store_round *round);

/* Gives back every job that the daemon holds, if the database can be reached. */
void agenda_leave(session *own);
