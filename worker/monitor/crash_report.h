/* What the monitor does for a worker that has crashed and waits to die. */
#pragma once

#include "channel/channel.h"
#include "channel/monitor_link.h"

/* Logs the backtrace, tells the daemon the place, and saves the job if there is a state folder.
 * `note` may hold anything. */
void crash_report(crash_note *note, pid_t worker, channel *shared, const channel_plugin *plugin);
