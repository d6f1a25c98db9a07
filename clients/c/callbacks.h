/* Tells a caller what is new in a reply: progress, a better answer, more of the log. */
#pragma once

#include "task.h"

/* A callback may cancel the task, which is then perhaps DONE. */
void callbacks_report(puzzled_client *owner, task *job, puzzled_client_reply *reply);
