/* What becomes of a sent request that is refused, cut short or lost. Each function takes its task
 * out of the state SENT, and takes over the reply if it is given one.
 *
 * The rules are those of "Retries" in docs/c-client.md, which the Python library shares.
 * test_client_scenarios.py holds both to them. */
#pragma once

#include "routes.h"
#include "tasks.h"

typedef struct retry {
    tasks *tasks;
    uint32_t attempts;
    unsigned jitter;
} retry;

/* BUSY or SHUTTING_DOWN. */
void retry_refusal(retry *self, task *job, puzzled_client_reply *reply, millis now);

/* An answer that a shutdown has cut short. */
void retry_cut_short(retry *self, task *job, puzzled_client_reply *reply, millis now);

/* `how` says what the endpoint did, such as "dropped the connection". */
void retry_loss(retry *self, task *job, const char *how, millis now);

/* An item that its batch could not serve. It goes alone, at once and at no cost. */
void retry_alone(retry *self, task *job, millis now);
