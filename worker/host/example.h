/* Tries a plugin on its own example, before it replaces a version that is serving. */
#pragma once

#include "host/host.h"

/* The example as a job. The plugin must have one. */
job_input example_as_job(const puzzled_plugin *plugin);

/* Passes if the plugin has no example, solves it, or is still at it when `time` is up. */
bool example_try(const vtable *table, const host_outlet *outlet, nanos time, error_text *why);

/* Says what the report in the outlet's record tells of a failure. Returns false. */
bool example_refuse(const host_outlet *outlet, error_text *why);
