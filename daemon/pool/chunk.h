/* The jobs that one worker holds, and the daemon's account of how far it has come with them. See
 * channel/channel.h. The worker may have written anything in the channel.
 *
 * Every job of a chunk either ends or goes back to its lane. */
#pragma once

#include "channel/channel.h"
#include "jobs/job_table.h"
#include "pool/doorbell.h"
#include "pool/grace.h"
#include "pool/output_log.h"

typedef struct chunk {
    channel channel;
    doorbell doorbell;
    output_log output;
    run run;
    pid_t worker;
    const char *plugin_version;

    job *jobs[CHANNEL_MAX_CHUNK];
    uint32_t first, end; /* the jobs that are still held */
    bool is_closed;
    bool has_worked; /* in this chunk or an earlier one, the worker has started a job */
    bool has_logs;   /* one of its jobs wants a log */
    size_t report_offset;
    uint32_t parcels;         /* the answers and checkpoints that have come, in all */
    size_t checkpoint_offset; /* how much of a job's checkpoint the worker has fetched */
    nanos saved_at;           /* that job's running time when it last saved, or was asked to */
    nanos suspend_at;
    nanos offered_at, kill_at;
    grace grace;
    nanos paused_time; /* of the job at `first` */

    progress_note progress;
    uint32_t progress_seen;
    nanos progress_at;
} chunk;

typedef enum { CHUNK_GOES_ON, CHUNK_FINISHED, CHUNK_NEEDS_KILL, CHUNK_NEEDS_RETIRING } chunk_state;

/* Call it once, before anything is read from the worker. `wake` is as in run.h. */
void chunk_init(chunk *self, loop *events, timer *wake, size_t max_answer);

/* Takes a core and jobs from a lane, and offers them to the worker. Returns when to look at it. */
nanos chunk_begin(chunk *self, lane *from, nanos now);

/* Ends the jobs that the worker has finished, returns those that it has not started, and passes on
 * a stop or progress for the one that it runs. To be stopped, a paused job is resumed.
 *
 * With GOES_ON, `next` is when to look again. With NEEDS_KILL no job is left, and `why` says what
 * the worker has done. With NEEDS_RETIRING it has done no wrong, but its job has gone back. */
chunk_state chunk_look(chunk *self, nanos now, nanos *next, error_text *why);

/* These keep the books. The caller stops and continues the process. */
void chunk_pause(chunk *self);
void chunk_resume(chunk *self, nanos now);

/* After the worker's death: deals with every job but the one that it was running. The caller ends
 * that one, if there is one, and then calls chunk_end. */
job *chunk_salvage(chunk *self, nanos now);
void chunk_end(chunk *self);

static inline size_t chunk_count(const chunk *self)
{
    return self->end - self->first;
}
