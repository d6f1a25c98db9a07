/* The bash command that runs one of test-plugin's jobs in puzzled-run. */
#pragma once

#include <puzzled/client.h>

/* `preload` is a library that the plugin in `file` needs to have loaded first, or NULL. The caller
 * frees the command. */
char *run_command(const char *file, const char *preload, const puzzled_client_request *job);
