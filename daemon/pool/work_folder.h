/* The daemon's private folder for whatever need not outlast it. It lies in the state folder, or
 * else among the system's temporary files. No two daemons share one. */
#pragma once

#include "base/config.h"
#include "base/error_text.h"

/* Returns its absolute path, which is free of links, and makes it on the first call. After a
 * failure it returns NULL with errno set, and the next call tries again. */
const char *work_folder(const config *settings, error_text *why);

/* Call it before the daemon exits. The folder of one that is killed is removed by the next. */
void work_folder_remove(void);
