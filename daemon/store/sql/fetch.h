/* Answers a round's fetches. */
#pragma once

#include "store/sql/session.h"

void fetch_jobs(session *self);
