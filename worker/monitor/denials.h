/* Answers the system calls that a worker's filter does not allow by itself, and names what is
 * denied: in the log, and for the message of a job that fails. */
#pragma once

#include "channel/denial_board.h"
#include "channel/monitor_link.h"
#include "sandbox/allow_list.h"

#include <seccomp.h>

enum { DENIALS_CALL_NUMBERS = 1024 };

typedef struct denials {
    int listener;
    worker_hello worker;
    allow_list files;
    denial_board *board;

    struct seccomp_notif *request;
    struct seccomp_notif_resp *response;
    bool is_named[DENIALS_CALL_NUMBERS];
    string_list named_paths;
    bool has_noted_lookup;
} denials;

/* Call it once the first four fields are set. A thread of its own then answers, since a call should
 * not wait while the worker's memory is being measured. */
bool denials_start(denials *self);
