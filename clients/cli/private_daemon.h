/* A puzzled that serves this process alone, on a socket in a private temporary folder.
 *
 * A keeper process stands between the two. However this process ends, the keeper then kills the
 * daemon, waits for its workers and removes the folder. If the daemon dies first, this process
 * exits. */
#pragma once

#include "arguments.h"

#include <sys/types.h>

typedef struct private_daemon {
    char folder[96];
    char endpoint[112];
    pid_t keeper;
    int leash; /* the keeper waits for this descriptor to close */
} private_daemon;

/* Makes the folder ahead of private_daemon_start, for a caller that has files to put in it. */
exit_status private_daemon_make_folder(private_daemon *self);

/* Starts the puzzled that lies beside this program, with more flags, and with its log going to
 * `log_fd`. `self` starts all zero. Returns once it listens, or else complains. */
exit_status private_daemon_start(private_daemon *self, words flags, int log_fd);

/* Returns once nothing of it is left. A daemon that is all zero or failed to start is fine. */
void private_daemon_stop(private_daemon *self);
