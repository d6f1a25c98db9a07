#pragma once

#include <stdint.h>
#include <time.h>

/* A moment on the monotonic clock, which all processes share, or a span between two. */
typedef int64_t nanos;

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NEVER INT64_MAX

static inline nanos clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline double in_seconds(nanos span)
{
    return (double)span / SECOND;
}
