/* The time that a running job has to stop. On a crowded machine it goes on for a worker that is
 * waiting for a CPU, which would otherwise lose its best answer through no fault of its own. It
 * also goes on for a job that polls should_stop and has yet to hear: while a hypervisor withholds a
 * CPU, a thread that is due to wake there still looks asleep. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct grace {
    nanos latest_end;  /* 0 before it has begun */
    nanos worker_time; /* the CPU time that the worker had used by then */
} grace;

/* Both return when it ends. That is `now` from grace_extend, if no more is owed. `extra` is
 * a program's stop_grace. */
nanos grace_begin(grace *self, pid_t worker, nanos extra);
nanos grace_extend(const grace *self, pid_t worker, bool is_polling, nanos now);

/* For a job that has lost its race. The winner's reply waits for it, and all that a kill costs is a
 * new worker. So this is a small part of the time that it has run, and is never extended. */
nanos grace_for_loser(nanos run_time);
