/* Answers the system calls that a worker's filter does not allow, and names the first of each. */
#pragma once

#include <seccomp.h>
#include <stdbool.h>

enum { DENIALS_CALL_NUMBERS = 1024 };

typedef struct denials {
    int listener;
    bool has_children; /* so the worker's processes may signal each other */
    struct seccomp_notif *request;
    struct seccomp_notif_resp *response;
    bool is_named[DENIALS_CALL_NUMBERS];
} denials;

bool denials_init(denials *self, int listener, bool has_children);

/* Call it when the listener is readable. */
void denials_answer(denials *self);
