#include "pace.h"

#include <sys/param.h>

enum {
    BACKLOG_US = 100 * 1000,
    BACKLOGS_IN_TIMEOUT = 10,
    TIMED_OUT_US = 10 * 1000 * 1000, /* for a job that does not say how long it ran */
    MOST_BYTES = 16 << 20,
    JOBS_IN_MEAN = 32,
};

void pace_note(pace *self, const puzzled_client_reply *reply, size_t input_size)
{
    double us = reply->status == PUZZLED_STATUS_TIMEOUT ? TIMED_OUT_US : (double)reply->solve_us;
    double weight = self->ended++ == 0 ? 1 : 1.0 / JOBS_IN_MEAN;
    self->mean_us += weight * (us + 1 - self->mean_us);
    self->mean_bytes += weight * ((double)(input_size + reply->size) + 1 - self->mean_bytes);
}

size_t pace_depth(const pace *self, size_t workers, uint32_t timeout_ms)
{
    if (self->ended == 0)
        return MIN(workers, MOST_IN_FLIGHT);
    double backlog_us =
        timeout_ms ? MIN(BACKLOG_US, timeout_ms * 1000.0 / BACKLOGS_IN_TIMEOUT) : BACKLOG_US;
    double by_time = (double)workers * backlog_us / self->mean_us;
    double by_size = MOST_BYTES / self->mean_bytes;
    /* A few quick jobs say little of the next thousand. */
    size_t depth = MIN((size_t)MIN(by_time, by_size), workers + self->ended);
    return MIN(MAX(depth, workers), MOST_IN_FLIGHT);
}
