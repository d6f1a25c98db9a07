/* Finds the jobs that wait, and takes them for this daemon. */
#pragma once

#include "store/sql/session.h"

/* Finds the lanes that have jobs waiting, and the store's totals. */
void survey_lanes(session *self);

/* It needs a transaction. */
void take_claim(session *self, claim *wanted);
