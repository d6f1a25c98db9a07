/* Keeps PostgreSQL's password from the workers, which inherit the daemon's environment and can read
 * its files in /proc, and from anyone who lists the processes. */
#pragma once

#include "base/config.h"

/* Checks the URL, and takes $PGPASSWORD into the settings. Then it wipes every argument and
 * variable that has a password. Call it before any thread is started. `why` never quotes the URL.
 */
bool password_hide(store_config *settings, char **argv, error_text *why);
