/* Carries out a round's kills. */
#pragma once

#include "store/sql/session.h"

void kill_jobs(session *self);
