/* The shared memory between the daemon and one worker.
 *
 * Jobs go in chunks. The daemon lays out records and rings the doorbell, a socket. The worker
 * claims each record before it starts, and completes its report before it claims the next; at the
 * end it rings back (parcel.h). So at any moment, after the worker's
 * death too, the daemon can tell which jobs are done, which one is running and which have not
 * started, and it can take those back by closing the chunk.
 *
 * A new worker starts on a chunk of one, whose report is the plugin's description. */
#pragma once

#include "base/plugin_limits.h"
#include "channel/denial_board.h"
#include "channel/job_record.h"
#include "channel/progress.h"
#include "channel/report.h"

/* The descriptors that a worker and its monitor start with, after the standard three. */
enum {
    CHANNEL_DOORBELL_FD = 3, /* the worker's alone */
    CHANNEL_MEMORY_FD,
    CHANNEL_PLUGIN_FD,
    CHANNEL_MONITOR_FD, /* see monitor_link.h */
    CHANNEL_FD_END
};

enum {
    CHANNEL_MAX_CHUNK = 1024,
    /* A chunk takes no further record, and no further report, once they fill this much. */
    CHANNEL_CHUNK_BYTES = 256 * 1024,
    CHANNEL_RESERVE_SLACK = 1024 * 1024,
    CHANNEL_MAX_DESCRIPTION = 1024 * 1024,
};

/* What the daemon tells a new worker. */
typedef struct channel_terms {
    char version[16];
    uint64_t max_request, max_answer;
    plugin_limits limits;
    int32_t daemon_pid;
    bool confined, is_trial;
} channel_terms;

/* The texts that go with the terms. They lie where the records will, until the first chunk. What
 * the daemon leaves NULL arrives empty. */
typedef struct channel_plugin {
    const char *name, *path, *sha256, *data_dir, *state_dir;
    const char *settings_path, *settings_text;
    const char *copy_dir; /* to be used instead of data_dir, unless it is empty */
    /* See pool/surroundings.h. The last is the daemon's $HOME. */
    const char *home_dir, *cache_dir, *private_paths, *user_home;
} channel_plugin;

/* How far a new worker has come, to explain its death. */
typedef enum {
    STAGE_SETUP,     /* a failure here comes from a shortage, and may pass */
    STAGE_PREPARING, /* from here on, a failure would come again */
    STAGE_CONSTRUCTORS,
    STAGE_ENTRY,
    STAGE_INIT,
    STAGE_EXAMPLE,
} channel_stage;

/* What reaches a running job, and what it says, besides its record and its report. The daemon sets
 * its flags only in a closed chunk. */
typedef struct job_signals {
    _Atomic uint32_t stop;             /* the job should stop */
    _Atomic uint32_t polling;          /* it has asked whether to, and was last told no */
    _Atomic uint32_t save;             /* a checkpoint is due */
    _Atomic uint32_t uses_checkpoints; /* it has saved one, or asked whether to */
    _Atomic nanos paused;              /* how long the daemon has held the worker stopped, in all */
    _Atomic nanos cpu_before;          /* what the worker and its programs had used before it */
} job_signals;

/* What the monitor last saw of the worker and its programs. */
typedef struct cost_sample {
    _Atomic nanos at, cpu_time;
    _Atomic uint64_t memory; /* the most since the chunk was offered */
    /* The cores that they have lately kept busy while not paused, or would have if the machine had
     * had no other work. */
    _Atomic double load;
} cost_sample;

typedef struct channel_control {
    channel_terms terms;
    _Atomic uint32_t offered;
    _Atomic uint32_t claimed; /* with a flag for a closed chunk */
    _Atomic uint32_t completed;
    _Atomic uint32_t finished; /* the worker is done with this chunk */
    _Atomic uint32_t parcels;  /* the answers and checkpoints that it has begun to send, in all */
    _Atomic uint32_t may_poll; /* for the next chunk; see base/poller.h */
    _Atomic uint32_t stage;
    _Atomic uint32_t starved;   /* it crashed after an allocation failed, or passed its limit */
    _Atomic uint32_t signalled; /* the signal of its crash came from another process */
    _Atomic uint32_t dozing;    /* the monitor wants to be told of the next chunk */
    job_signals signals;
    cost_sample costs;
    progress_board progress;
    error_text cause; /* where it crashed, from the monitor */
    denial_board denials;
} channel_control;

/* One side's own view. The other side cannot change it. */
typedef struct channel {
    channel_terms terms;
    channel_control *control;
    char *records, *reports;
    size_t size, reports_size;
} channel;

static inline job_signals *channel_signals(const channel *self)
{
    return &self->control->signals;
}

/* The room that one report may need while it is being written. */
size_t channel_report_room(size_t max_answer);
/* Of the whole shared memory. */
size_t channel_size(size_t max_request, size_t max_answer);

static inline denial_board *channel_denials(const channel *self)
{
    return &self->control->denials;
}

/* The daemon's side. channel_create returns a descriptor for the worker, or -1 with errno set. */
int channel_create(channel *self, const channel_terms *terms, const channel_plugin *plugin);
void channel_destroy(channel *self);
void channel_offer(channel *self, uint32_t count, bool may_poll);
/* No record can be claimed after this. Returns how many the worker says it has claimed. */
uint32_t channel_close(channel *self);
uint32_t channel_claimed(const channel *self);
uint32_t channel_completed(const channel *self);
bool channel_is_finished(const channel *self);
/* See progress_read. A serial taken before a chunk is offered hides the notes of earlier ones. */
uint32_t channel_progress_serial(const channel *self);
bool channel_read_progress(channel *self, uint32_t *seen, progress_note *note);
channel_stage channel_stage_of(const channel *self);
bool channel_is_starved(const channel *self);
/* Appends what the monitor has said of a crash, such as " in solve at grid.c:12". */
void channel_append_cause(const channel *self, error_text *words);

/* The worker's side. Records are read-only there, so no job can damage the next one's input. */
bool channel_attach(channel *self, int fd, error_text *why);
/* Call it before the first chunk. The texts are copies, and live as long as the process. */
void channel_read_plugin(const channel *self, channel_plugin *plugin);
void channel_set_stage(channel *self, channel_stage stage);
/* Ask once, before any job of the chunk has had the chance to overwrite it. */
uint32_t channel_offered(const channel *self);
/* Claims the next record, which is at `index`, unless the chunk is closed. */
bool channel_claim(channel *self, uint32_t index);
/* Says that the report for that record is whole. */
void channel_complete(channel *self, uint32_t index);
void channel_finish(channel *self);
void channel_note_starved(channel *self);
/* True once after each channel_doze: the monitor must then be woken. */
bool channel_end_doze(channel *self);

/* The monitor attaches as a worker does, and has these besides. */
void channel_note_cause(channel *self, const error_text *cause);
/* Asks to be woken for the next chunk. False if one has been offered already. */
bool channel_doze(channel *self);
/* NULL unless a sound record starts at that offset among the records. */
const job_record *channel_record_at(const channel *self, uint64_t offset);
