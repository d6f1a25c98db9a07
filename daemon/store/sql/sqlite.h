/* The engine for one daemon's own file. */
#pragma once

#include "store/sql/database.h"

/* It does not connect yet. */
database *database_new_sqlite(const char *path);
