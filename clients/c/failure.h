/* Why the library itself ends a request, or refuses a configuration. */
#pragma once

#include <puzzled/client.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct failure {
    puzzled_client_status status;
    char message[512];
} failure;

/* Sets the failure and returns false, for `return fail(why, ...)`. */
__attribute__((format(printf, 3, 4))) static inline bool
fail(failure *why, puzzled_client_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    why->status = status;
    vsnprintf(why->message, sizeof why->message, format, args);
    va_end(args);
    return false;
}

static inline bool fail_for_memory(failure *why)
{
    return fail(why, PUZZLED_STATUS_OUT_OF_MEMORY, "the client has no memory for the request");
}

static inline bool fail_for_null(failure *why)
{
    return fail(why, PUZZLED_STATUS_BAD_REQUEST, "a pointer is NULL, but its size is not 0");
}

static inline bool fail_for_protobuf(failure *why)
{
    return fail(why, PUZZLED_STATUS_TOO_LARGE, "the request is past protobuf's limit of 2 GiB");
}

static inline bool fail_for_size(failure *why, size_t size, uint64_t limit)
{
    return fail(why, PUZZLED_STATUS_TOO_LARGE,
                "the request has %zu bytes, and the daemon's --max-request is %" PRIu64, size,
                limit);
}
