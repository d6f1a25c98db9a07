/* A job's line of --json. */
#pragma once

#include "subject.h"

void record_print(const subject *job, const puzzled_client_reply *reply, bool with_result);
