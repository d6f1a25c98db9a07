/* A job's line of --json. */
#pragma once

#include "subject.h"

/* `answer` is the reply that has the result, or NULL. */
void record_print(const subject *job, const puzzled_client_reply *reply,
                  const puzzled_client_reply *answer);
