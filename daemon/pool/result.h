#pragma once

#include "channel/report.h"
#include "jobs/job.h"

/* Ends a job with the reply that its worker's report calls for. */
void result_deliver(job *done, const report *from, const char *plugin_version);
