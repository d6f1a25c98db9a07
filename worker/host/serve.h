/* The life of a worker that has introduced itself. See channel/channel.h. */
#pragma once

#include "channel/channel.h"
#include "host/vtable.h"

/* Runs chunks until the daemon hangs up, or the plugin has closed the doorbell. The process exits
 * in here after a job that leaves it unfit for the next. */
void serve_chunks(channel *from_daemon, const vtable *table);
