/* The shared memory between the daemon and one worker.
 *
 * Jobs go in chunks. The daemon lays out records and rings the doorbell, a socket that carries
 * single bytes and no data. The worker claims each record before it starts, and publishes its
 * report before it claims the next; at the end it rings back. So at any moment, after the worker's
 * death too, the daemon can tell which jobs are done, which one is running and which have not
 * started, and it can take those back by closing the chunk.
 *
 * A new worker starts on a chunk of one, whose report is the plugin's description. */
#pragma once

#include "channel/job_record.h"
#include "channel/progress.h"
#include "channel/report.h"

/* The descriptors that a worker starts with, after the standard three. */
enum { CHANNEL_DOORBELL_FD = 3, CHANNEL_MEMORY_FD, CHANNEL_PLUGIN_FD, CHANNEL_FD_END };

enum {
    CHANNEL_MAX_CHUNK = 256,
    /* A chunk takes no further record, and no further report, once they fill this much. */
    CHANNEL_CHUNK_BYTES = 256 * 1024,
    CHANNEL_RESERVE_SLACK = 1024 * 1024,
    CHANNEL_MAX_DESCRIPTION = 1024 * 1024,
};

/* What the daemon tells a new worker. */
typedef struct channel_terms {
    char version[16];
    uint64_t max_request, max_answer, max_memory;
    int32_t daemon_pid;
    bool confined;
} channel_terms;

/* How far a new worker has come, to explain its death. */
typedef enum { STAGE_SETUP, STAGE_CONSTRUCTORS, STAGE_ENTRY, STAGE_INIT } channel_stage;

typedef struct channel_control {
    channel_terms terms;
    _Atomic uint32_t offered;
    _Atomic uint32_t claimed; /* with a flag for a closed chunk */
    _Atomic uint32_t published;
    _Atomic uint32_t finished; /* the worker is done with this chunk */
    _Atomic uint32_t stop;     /* the running job should stop; only ever set in a closed chunk */
    _Atomic uint32_t stage;
    _Atomic uint32_t starved; /* the worker crashed after an allocation failed */
    _Atomic nanos paused;     /* how long the daemon has held the worker stopped, in all */
    progress_board progress;
} channel_control;

/* One side's own view. The other side cannot change it. */
typedef struct channel {
    channel_terms terms;
    channel_control *control;
    char *records, *reports;
    size_t size, reports_size;
} channel;

/* The room that one report may need while it is being written. */
size_t channel_report_room(size_t max_answer);

/* The daemon's side. channel_create returns a descriptor for the worker, or -1 with errno set. */
int channel_create(channel *self, const channel_terms *terms);
void channel_destroy(channel *self);
void channel_offer(channel *self, uint32_t count);
/* No record can be claimed after this. Returns how many the worker says it has claimed. */
uint32_t channel_close(channel *self);
bool channel_has_started(const channel *self);
uint32_t channel_published(const channel *self);
bool channel_is_finished(const channel *self);
void channel_ask_to_stop(channel *self);
/* Call it before the worker is continued. */
void channel_add_pause(channel *self, nanos span);
/* See progress_read. A serial taken before a chunk is offered hides the notes of earlier ones. */
uint32_t channel_progress_serial(const channel *self);
bool channel_read_progress(channel *self, uint32_t *seen, progress_note *note);

/* The worker's side. Records are read-only there, so no job can damage the next one's input. */
bool channel_attach(channel *self, int fd, error_text *why);
/* Claims the record at `index`, unless the chunk is closed or has no more. */
bool channel_claim(channel *self, uint32_t index);
