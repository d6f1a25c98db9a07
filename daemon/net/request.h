/* Reads a request off the wire, and holds it to the protocol's rules. */
#pragma once

#include "base/config.h"
#include "channel/job_record.h"
#include "common/unpack.h"
#include "jobs/wire.h"

/* Everything in it lives in the unpacker. */
typedef struct request {
    uint64_t id;
    const wire_request *message;

    /* For solve, check and generate; otherwise `plugin` is NULL. */
    const char *plugin;
    nanos timeout;
    job_input parts;
    const char *options[2 * JOB_MAX_OPTIONS];
} request;

/* Returns OK, or the status with which to refuse the request. Sets `id` in either case. */
wire_status request_read(request *self, unpacker *memory, const config *limits, const void *bytes,
                         size_t size, error_text *why);

/* The id of a request that will not be decoded, if that is its first field; otherwise 0. */
uint64_t request_peek_id(const void *bytes, size_t size);
