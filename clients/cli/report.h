/* Shows replies: the answer on the standard output, and all else on the standard error. */
#pragma once

#include "console.h"

#include <puzzled/client.h>

/* What a reply answers. */
typedef struct subject {
    const puzzled_client_request *request;
    const char *puzzle_file; /* NULL for generate */
    const char *answer_file; /* NULL but for check */
} subject;

/* Whether the plugin came to a verdict, so that the reply has a result. */
bool has_result(const puzzled_client_reply *reply);

/* Each of these returns the exit status for what it has shown. */
exit_status report_job(const subject *job, const puzzled_client_reply *reply, bool json);
/* `error` is what input_read returned for one of the job's files. */
exit_status report_unread(const subject *job, const char *file, int error, bool json);
exit_status report_failure(puzzled_client_status status, const char *message, bool json);

/* Writes bytes to the standard output as they are, unless that is a terminal. */
exit_status report_data(const char *data, size_t size, bool binary);
