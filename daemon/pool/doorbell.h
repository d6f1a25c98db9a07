/* The daemon's end of a worker's doorbell. It never waits, and takes nothing on trust: a doorbell
 * that the plugin has closed or scribbled on is given up. See channel/parcel.h. */
#pragma once

#include "base/blob.h"
#include "base/loop.h"
#include "channel/parcel.h"

typedef struct doorbell {
    /* The owner sets these, and watches `socket`. */
    loop *loop;
    source socket;
    size_t max_answer; /* the largest PARCEL_ANSWER */
    /* For each whole parcel but a ring. To keep the bytes, hold them. False gives up. */
    bool (*on_parcel)(struct doorbell *self, parcel_label label, blob *bytes);

    parcel_label label; /* of the parcel that is arriving */
    blob *bytes;        /* once its label is whole */
    size_t filled;      /* of the label, and then of the bytes */
} doorbell;

/* Reads a little of what has come, or all that has come by now. */
void doorbell_read(doorbell *self);
void doorbell_drain(doorbell *self);

/* Sends all of a few bytes, or gives up. */
void doorbell_send(doorbell *self, const void *bytes, size_t size);

void doorbell_close(doorbell *self);

static inline bool doorbell_is_open(const doorbell *self)
{
    return self->socket.watched;
}
