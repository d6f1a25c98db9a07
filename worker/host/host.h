/* Calls a plugin, and serves its calls back. A process has one host, as it has one job at a time.
 */
#pragma once

#include "channel/channel.h"
#include "channel/parcel.h"
#include "host/vtable.h"

/* What connects a job to the world. */
typedef struct host_outlet {
    char *record; /* channel_report_room(max_answer) bytes for the report */
    size_t max_answer;
    job_signals *signals;
    progress_board *progress; /* or NULL */
    denial_board *denials;    /* or NULL */
    nanos now;    /* the moment when the last job ended, if this one follows at once; or else 0 */
    uint32_t job; /* for the progress notes */
    /* Called in the middle of the plugin's call, with the report complete, when the output has
     * passed the limit. It must not return. */
    void (*abandon)(void);

    const char *checkpoint; /* of the record's checkpoint_size; or NULL */
    /* Is given each published report and each checkpoint. It may be NULL. */
    void (*hand_over)(parcel_kind kind, const void *bytes, size_t size);
    /* Whoever gets those keeps the best answer. Otherwise the host does, for the last report. */
    bool keeps_answers;
} host_outlet;

/* Runs the plugin's init, if it has one. The paths must outlive the plugin. */
bool host_init(const vtable *table, const char *data_dir, const char *cache_dir, error_text *why);

/* Runs one job, and returns the facts of the report that it leaves in the outlet's record. */
const report_facts *host_run(const vtable *table, const job_record *from,
                             const host_outlet *outlet);

/* The same, for a job that nobody else will ask to stop: should_stop reads the clock. */
const report_facts *host_run_until_deadline(const vtable *table, const job_record *from,
                                            const host_outlet *outlet);

/* The job whose call has not yet returned, or NULL. It is safe in a signal handler. */
const job_record *host_running_job(void);
