#pragma once

#include "base/config.h"

/* Serves until SIGTERM or SIGINT, and returns the program's exit status. Call it before any thread
 * is started, since it blocks the signals that it handles. */
int server_run(const config *settings);
