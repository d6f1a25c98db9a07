/* Matches replies, and the items of batches, with their tasks. */
#pragma once

#include "retry.h"

typedef struct receiver {
    puzzled_client *owner; /* only handed to callbacks */
    tasks *tasks;
    retry *retry;
} receiver;

/* Acts on every reply that the route has. */
void receiver_read(receiver *self, route *from, millis now);
