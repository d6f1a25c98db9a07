/* The life of a worker that has introduced itself. See channel/channel.h. */
#pragma once

#include "channel/channel.h"
#include "host/vtable.h"
#include "settings/adapter.h"

/* Runs chunks until the daemon hangs up, the plugin has closed the doorbell, or `is_stale` says
 * before one that it needs a new worker. The process exits in here after a job that leaves it unfit
 * for the next. */
void serve_chunks(channel *from_daemon, const vtable *table, const adapter_link *link,
                  bool (*is_stale)(void));
