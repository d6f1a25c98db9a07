/* The last reply of a job, and its line in the log. */
#pragma once

#include "base/log.h"
#include "channel/report.h"
#include "jobs/job.h"

/* Returns the status of a stopped job that has no answer, and sets the message. `how` completes
 * that, as in "before it started". */
wire_status ending_explain_stop(const job *self, const char *how, error_text *message);

/* For an answer that was stopped early. */
wire_stop_reason ending_stop_reason(const job *self);

#define KILLED_WITH_ANSWER "the job was killed, and this is the best answer that it had"

/* Room for what ending_add_work puts in a reply. */
typedef struct ending {
    wire_result result;
    char *warnings[2 * REPORT_MAX_WARNINGS + 2];
} ending;

/* Adds the job's log, its costs and its earlier runs' times to a reply. If it has published, its
 * best answer then stands in for anything but a result that is OK and no worse. From a result that
 * it replaces, it takes the latest facts. The job must have `work`. */
void ending_add_work(ending *room, const job *self, wire_reply *reply);

/* Whether a job with this status has gone wrong, and has not merely been stopped or given up. */
bool ending_is_failure(wire_status status);

/* Each level has its own throttle, so that a flood of bad puzzles does not hide a crash. */
void ending_log(const job *self, const wire_reply *reply, log_throttle throttles[LOG_LEVEL_DEBUG],
                nanos now);
