/* Shows replies: the answer on the standard output, and all else on the standard error. */
#pragma once

#include "console.h"
#include "puzzled/v1/puzzled.pb-c.h"
#include "subject.h"

exit_status exit_status_of(puzzled_client_status status);

/* Whether the plugin came to a verdict, so that the reply has a result. */
bool has_result(const puzzled_client_reply *reply);

/* The reply with the answer that is to be shown: this one, its best so far, or NULL. */
const puzzled_client_reply *answer_in(const subject *job, const puzzled_client_reply *reply);

/* Stands for the reply to a job that no daemon has seen. */
puzzled_client_reply bare_reply(puzzled_client_status status, const char *message);

/* Each of these returns the exit status for what it has shown. */
exit_status report_job(const subject *job, const puzzled_client_reply *reply, bool json);
/* For a job that has failed in puzzlectl itself. The message names its file or line. */
exit_status report_refusal(const subject *job, puzzled_client_status status, const char *message,
                           bool json);
exit_status report_failure(puzzled_client_status status, const char *message, bool json);

/* How far a job is, or why it waits; or "". For the caller to free. */
char *progress_text(const Puzzled__V1__JobInfo *job);

/* On a terminal, says whose answer comes next. */
void report_heading(const subject *job);

/* Writes bytes to the standard output as they are, unless that is a terminal. */
exit_status report_data(const char *data, size_t size, bool binary);
