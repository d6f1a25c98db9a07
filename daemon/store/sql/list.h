/* Answers a round's listings. */
#pragma once

#include "store/sql/session.h"

void list_jobs(session *self);
