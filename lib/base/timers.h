/* Everything that is due at some time, in one heap. It reads no clock: time passes when its owner
 * says so. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <stddef.h>

/* Embedded in whatever it serves. Set `fire`, and leave the rest zero. */
typedef struct timer {
    void (*fire)(struct timer *self); /* NULL if waking the loop is enough */
    size_t place;                     /* in the heap, from 1; 0 if it is not set */
} timer;

typedef struct timers {
    nanos now;
    struct timers_entry {
        nanos due;
        timer *timer;
    } * heap;
    size_t count, capacity;
} timers;

void timers_release(timers *self);

/* Sets or moves a timer. It fires once. */
void timers_set(timers *self, timer *which, nanos due);
void timers_cancel(timers *self, timer *which);

/* When the next timer is due, or NEVER. */
nanos timers_next(const timers *self);

/* Moves the time on, and fires what is due, earliest first. */
void timers_advance(timers *self, nanos now);
