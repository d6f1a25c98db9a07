/* Stores the jobs that a round's clients have detached. */
#pragma once

#include "store/sql/session.h"

void store_new_jobs(session *self);
