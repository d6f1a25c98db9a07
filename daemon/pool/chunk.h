/* The jobs that one worker holds, and the daemon's account of how far it has come with them. See
 * channel/channel.h. The worker may have written anything in the channel. */
#pragma once

#include "channel/channel.h"
#include "jobs/queue.h"

typedef struct chunk {
    channel channel;
    queue *queue; /* where jobs come from, and go back to */
    timer *wake_holder;

    job *jobs[CHANNEL_MAX_CHUNK];
    uint32_t first, end; /* the jobs that are still held */
    bool is_closed;
    size_t report_offset;
    nanos busy_time; /* inside the plugin, for the jobs before `first` */
    uint32_t progress_seen;
} chunk;

/* Takes jobs from the queue and offers them to the worker: as many as it would run in about half a
 * millisecond, going by its last chunk. The queue must have one to give. */
void chunk_fill(chunk *self);

bool chunk_has_started(const chunk *self);
bool chunk_wants_stop(const chunk *self);

/* Closes the chunk, returns to the queue what the worker has not started, and ends the jobs that it
 * has finished. At most one job is left. Returns false if the channel makes no sense. */
bool chunk_settle(chunk *self, const char *plugin_version);

/* The job that is left after chunk_settle, or NULL. */
job *chunk_running(const chunk *self);

/* Takes that job out of the chunk, for the caller to end. */
job *chunk_take_running(chunk *self);

/* Passes on the running job's progress, if there is news and its client wants it. */
bool chunk_relay_progress(chunk *self);
