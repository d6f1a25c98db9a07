/* The engine for a server that daemons share. */
#pragma once

#include "store/sql/database.h"

/* It does not connect yet. A wait for the server fails as soon as `interrupt_fd` is readable. */
database *database_new_postgresql(const char *url, const char *password, const char *own_name,
                                  nanos lock_timeout, int interrupt_fd);
