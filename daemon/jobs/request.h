/* Reads a request off the wire, and holds it to the protocol's rules. */
#pragma once

#include "base/config.h"
#include "jobs/job_table.h"
#include "wire/unpack.h"
#include "wire/wire_field.h"

/* Everything in it lives in the unpacker. */
typedef struct request {
    uint64_t id;
    const wire_request *message;

    /* For a job or a batch; otherwise `plugin` is NULL. The spec has no queue yet, and its timeout
     * is 0 if the request names none. */
    const char *plugin;
    job_spec spec;
    job_lists lists;
    char peeked_plugin[NAME_MAX_LENGTH + 1];
} request;

/* Returns OK, or the status with which to refuse the request. Sets `id` and `plugin` either way. */
wire_status request_read(request *self, unpacker *memory, wire_bytes body, error_text *why);

/* For a request that will not be decoded: sets `id` and `plugin`, if they are among its first few
 * fields, where encoders put them. */
void request_peek(request *self, wire_bytes body);

/* Holds the timeouts to a plugin's limits. */
bool request_check_timeouts(request *self, const plugin_limits *plugin, const plugin_limits *daemon,
                            error_text *why);

/* Fills in the timeout of a connected job that names none. */
void request_default_timeout(request *self, const plugin_limits *plugin);
