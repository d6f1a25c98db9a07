/* The store's tables. They are a stored format, which docs/stored-jobs.md describes. */
#pragma once

#include "store/sql/database.h"
#include "store/ticket.h"

/* Makes the tables or brings them up to this release's version, and reads the store's id. It
 * writes nothing to a store of a later version. */
bool schema_open(database *db, char id[STORE_ID_SIZE], error_text *why);

/* Whether something has since changed the version, such as a later release on the same database. */
bool schema_has_changed(database *db);
