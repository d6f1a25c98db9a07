/* What the sandbox has denied to the running job. The monitor posts each denial before the call
 * returns, so that a job which then fails can say why. */
#pragma once

#include "base/error_text.h"

#include <stdatomic.h>
#include <stdint.h>

/* The latest are kept, since a program that gives up does so soon after the one that matters. */
enum { DENIALS_KEPT = 3 };

typedef struct denial {
    uint8_t is_reading;
    char deed[255]; /* the path if it is_reading, or else as in "openat, to write /etc/motd" */
} denial;

typedef struct denial_board {
    _Atomic uint32_t count;
    denial latest[DENIALS_KEPT];
} denial_board;

void denial_board_post(denial_board *self, bool is_reading, const char *deed);

/* Call it before each job. */
static inline void denial_board_clear(denial_board *self)
{
    if (atomic_load_explicit(&self->count, memory_order_relaxed) > 0)
        self->count = 0;
}

/* Ends a failure's message with the denials, if there are any, and the settings that allow them.
 * The board may hold anything. */
void denial_board_explain(const denial_board *self, const char *plugin, error_text *message);
