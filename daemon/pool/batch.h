/* The jobs that one worker holds, and the daemon's account of how far it has come with them. See
 * channel/channel.h. The worker may have written anything in the channel. */
#pragma once

#include "channel/channel.h"
#include "jobs/queue.h"

typedef struct batch {
    channel channel;
    queue *queue; /* where jobs come from, and go back to */
    timer *wake_holder;

    job *jobs[CHANNEL_MAX_BATCH];
    uint32_t first, end; /* the jobs that are still held */
    bool is_closed;
    size_t report_offset;
    nanos busy_time; /* inside the plugin, for the jobs before `first` */
    uint32_t progress_seen;
} batch;

/* Takes jobs from the queue and offers them to the worker: as many as it would run in about half a
 * millisecond, going by its last batch. The queue must have one to give. */
void batch_fill(batch *self);

bool batch_has_started(const batch *self);
bool batch_wants_stop(const batch *self);

/* Closes the batch, returns to the queue what the worker has not started, and ends the jobs that it
 * has finished. At most one job is left. Returns false if the channel makes no sense. */
bool batch_settle(batch *self, const char *plugin_version);

/* The job that is left after batch_settle, or NULL. */
job *batch_running(const batch *self);

/* Takes that job out of the batch, for the caller to end. */
job *batch_take_running(batch *self);

/* Passes on the running job's progress, if there is news and its client wants it. */
bool batch_relay_progress(batch *self);
