/* Tries a plugin on its own example, before it may serve. */
#pragma once

#include "host/host.h"

/* The example as a job. The plugin must have one. */
job_input example_as_job(const puzzled_plugin *plugin);

/* Passes if the plugin has no example, or if it solves it and its own check, if it has one, accepts
 * the answer. Both calls have `time`, and the options as the plugin declares them. */
bool example_try(const vtable *table, const host_outlet *outlet, nanos time, error_text *why);

/* Says what the report in the outlet's record tells of a failure. Returns false. */
bool example_refuse(const host_outlet *outlet, error_text *why);
