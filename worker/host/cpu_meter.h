/* The CPU time of each job, over the worker's threads and the programs that it starts. */
#pragma once

#include "base/clock.h"

typedef struct cpu_meter {
    nanos unreaped;       /* set by the adapter: of a program that lives on */
    nanos total, read_at; /* the last reading */
} cpu_meter;

/* Returns the time that has been used since the last reading. */
nanos cpu_meter_read(cpu_meter *self, nanos now);

/* Before a job. A reading takes as long as a small job, so one that is a millisecond old will do.
 */
static inline void cpu_meter_begin(cpu_meter *self, nanos now)
{
    if (now - self->read_at > MILLISECOND)
        cpu_meter_read(self, now);
}
