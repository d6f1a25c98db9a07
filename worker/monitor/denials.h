/* Answers the system calls that a worker's filter does not allow by itself, and names the first
 * denial of each. */
#pragma once

#include "channel/monitor_link.h"

#include <seccomp.h>

enum { DENIALS_CALL_NUMBERS = 1024 };

typedef struct denials {
    int listener;
    worker_hello worker;
    const char *cache_dir; /* or NULL */
    struct seccomp_notif *request;
    struct seccomp_notif_resp *response;
    bool is_named[DENIALS_CALL_NUMBERS];
    bool has_noted_lookup;
} denials;

bool denials_init(denials *self, int listener, worker_hello worker, const char *cache_dir);

/* Call it when the listener is readable. */
void denials_answer(denials *self);
