/* What a worker sends on its doorbell, a stream socket: a label, and then `size` bytes.
 *
 * Answers and checkpoints go this way, and not through the shared memory. Once they are sent, the
 * plugin cannot harm them, and one that its death cuts short is seen not to be whole. The daemon
 * reads a socket's worth at a time between its other work, and a worker that is faster waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first is unlike any text or small number, so that a stray write is not taken for a label. */
typedef enum {
    PARCEL_RING = 0x7ae1b0c0, /* no bytes: the chunk is finished */
    PARCEL_ANSWER,            /* a report */
    PARCEL_CHECKPOINT,
    /* No bytes. The daemon sends back the next PARCEL_PIECE bytes of the job's checkpoint. */
    PARCEL_NEXT_PIECE,
} parcel_kind;

/* It fits an empty socket, so the daemon need not wait. */
enum { PARCEL_PIECE = 64 * 1024 };

typedef struct parcel_label {
    uint32_t kind;
    uint32_t job; /* its place in the chunk */
    uint64_t size;
} parcel_label;

/* The worker's side. Both block, and return false if the doorbell is closed. */
bool parcel_send(parcel_label label, const void *bytes);
bool parcel_fetch_checkpoint(uint32_t job, char *to, size_t size);
