/* The latest progress of a running job. Any of the worker's threads posts it, and the daemon
 * looks now and then. Neither ever waits for the other. */
#pragma once

#include "base/error_text.h"

#include <stdatomic.h>
#include <stdint.h>

typedef struct progress_note {
    uint32_t job; /* its place in the chunk */
    double fraction;
    uint64_t steps, lower_bound;
    error_text words;
} progress_note;

typedef struct progress_board {
    _Atomic uint32_t serial; /* odd while a note is being posted */
    progress_note note;
} progress_board;

/* Drops the note if another thread is posting one. */
void progress_post(progress_board *self, const progress_note *note);

/* Copies the note, if it is whole and newer than `*seen`. The copy is safe to send on. */
bool progress_read(progress_board *self, uint32_t *seen, progress_note *note);
