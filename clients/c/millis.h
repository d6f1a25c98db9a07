#pragma once

#include <stdint.h>
#include <time.h>

/* A moment on the monotonic clock, or a span between two. */
typedef int64_t millis;

#define NEVER INT64_MAX

static inline millis millis_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (millis)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline millis earlier(millis a, millis b)
{
    return a < b ? a : b;
}
