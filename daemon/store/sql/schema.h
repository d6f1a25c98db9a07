/* The store's tables. They are a stored format, which docs/stored-jobs.md describes. */
#pragma once

#include "store/sql/database.h"
#include "store/ticket.h"

typedef enum { SCHEMA_READY, SCHEMA_FAILED, SCHEMA_TOO_NEW } schema_verdict;

/* Makes the tables or brings them up to this release's version, and reads the store's id. It
 * writes nothing to a store of a later version. */
schema_verdict schema_open(database *db, char id[STORE_ID_SIZE], error_text *why);
