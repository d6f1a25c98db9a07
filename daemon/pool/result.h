/* Turns a worker's reports into results. */
#pragma once

#include "channel/report.h"
#include "jobs/job.h"

/* Ends a job with the reply that its last report calls for. */
void result_deliver(job *done, const report *from, const char *plugin_version);

/* Offers a job an answer that it has published. False if there is no memory for it. */
bool result_publish(job *running, const report *from, const char *plugin_version);
