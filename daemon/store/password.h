/* Keeps PostgreSQL's password from whoever can list the processes or read their files in /proc. */
#pragma once

#include "base/config.h"

/* Checks the URL, and takes $PGPASSWORD into the settings. Then it wipes every argument and
 * variable that has a password. Call it before any thread is started. `why` never quotes the URL.
 */
bool password_hide(store_config *settings, char **argv, error_text *why);
