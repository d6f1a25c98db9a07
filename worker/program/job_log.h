/* What a program prints beside its answer. It goes to this process's standard error, which is the
 * running job's log, and its last lines are kept for the message of a failure. */
#pragma once

#include "base/error_text.h"

/* Forgets the last lines. */
void job_log_begin(void);
void job_log_add(const char *bytes, size_t size);
/* Nothing is written before this, or a full buffer. */
void job_log_flush(void);

/* Makes the last lines one, as a message is, with " | " between them. */
void job_log_tail(error_text *words);
